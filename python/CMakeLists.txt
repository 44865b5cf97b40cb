find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

pybind11_add_module(lutra_python NO_EXTRAS core.cpp values.cpp)
target_link_libraries(lutra_python PRIVATE lutra_api)
target_compile_options(lutra_python PRIVATE -O1)
target_link_options(lutra_python PRIVATE LINKER:--exclude-libs,ALL)
set(package ${PROJECT_BINARY_DIR}/python/lutra)
set_target_properties(lutra_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})

if(NOT SKBUILD)
  # Links make the build folder's python/ a package as a wheel would install it.
  file(MAKE_DIRECTORY ${package})
  file(GLOB modules CONFIGURE_DEPENDS lutra/*.* lutra/models lutra/serve)
  foreach(path ${modules} ${PROJECT_SOURCE_DIR}/programs ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
    cmake_path(GET path FILENAME name)
    file(CREATE_LINK ${path} ${package}/${name} SYMBOLIC)
  endforeach()
  return()
endif()

# The wheel carries every shared library but the C and C++ runtimes. The older kind of search path is the
# one that also serves those libraries' own needs.
set_target_properties(lutra_python PROPERTIES INSTALL_RPATH $ORIGIN/lib)
set_target_properties(lutra PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
target_link_options(lutra_python PRIVATE LINKER:--disable-new-dtags)
target_link_options(lutra PRIVATE LINKER:--disable-new-dtags)
install(TARGETS lutra_python DESTINATION lutra)
install(TARGETS lutra DESTINATION lutra/bin)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/programs DESTINATION lutra)
install(CODE [[
  file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "$<TARGET_FILE:lutra>" MODULES "$<TARGET_FILE:lutra_python>"
       PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so" RESOLVED_DEPENDENCIES_VAR libraries)
  foreach(library ${libraries})
    get_filename_component(name ${library} NAME)
    get_filename_component(real ${library} REALPATH)
    file(INSTALL ${real} DESTINATION ${CMAKE_INSTALL_PREFIX}/lutra/lib RENAME ${name})
  endforeach()
]])
