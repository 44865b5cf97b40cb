cmake_minimum_required(VERSION 3.25)
project(Lutra VERSION 0.1.0 DESCRIPTION "An encrypted processor" LANGUAGES C CXX)

option(LUTRA_TESTS "Build the tests and benchmarks" ON)
option(LUTRA_PYTHON "Build the Python module" OFF)
option(LUTRA_FUZZ "Build the fuzzer; the preset fuzz has the flags that it needs" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

# Each layer uses only those before it.
foreach(layer isa assembler files compiler runtime vm sealed api cli)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${layer}/CMakeLists.txt)
    add_subdirectory(${layer})
  endif()
endforeach()

if(LUTRA_PYTHON)
  add_subdirectory(python)
endif()
if(NOT SKBUILD)
  include(cmake/install.cmake)
endif()

if(LUTRA_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
if(LUTRA_TESTS OR LUTRA_FUZZ)
  add_subdirectory(tests/fuzz/targets)
endif()
