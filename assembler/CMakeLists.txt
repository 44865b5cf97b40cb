lutra_library(assembler lutra_isa)
target_link_libraries(lutra_assembler PRIVATE llvm_support)

# The files of programs/lib become string literals, so that .include finds them wherever the binary is.
file(GLOB library_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/programs/lib/*.lasm)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${library_files})
set(rows "")
foreach(path ${library_files})
  cmake_path(GET path FILENAME name)
  file(READ ${path} text)
  string(APPEND rows "{\"${name}\", R\"lasm(${text})lasm\"},\n")
endforeach()
file(CONFIGURE OUTPUT bundled_files.inc CONTENT "@rows@" @ONLY)
target_include_directories(lutra_assembler PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
