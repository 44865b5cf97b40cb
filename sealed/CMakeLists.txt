lutra_library(sealed lutra_assembler lutra_vm)

# The interpreter's source becomes a string literal.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS interpreter.lasm)
file(READ interpreter.lasm text)
file(CONFIGURE OUTPUT interpreter.inc CONTENT "R\"lasm(@text@)lasm\"" @ONLY)
target_include_directories(lutra_sealed PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
