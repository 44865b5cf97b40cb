find_package(doctest REQUIRED)
find_library(RAPIDCHECK rapidcheck REQUIRED)

add_library(lutra_test_main STATIC main.cpp)
target_compile_options(lutra_test_main PRIVATE -O0)
target_compile_definitions(lutra_test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS
                                                  LUTRA_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(lutra_test_main PUBLIC lutra_settings doctest::doctest ${RAPIDCHECK})

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
