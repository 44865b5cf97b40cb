# Listed here only so that it is linted; the test builds it against the installed library.
add_library(example_largest OBJECT EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/docs/examples/largest.cpp)
target_link_libraries(example_largest PRIVATE lutra_settings)

add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check ${PROJECT_BINARY_DIR})
add_test(NAME install_full COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check ${PROJECT_BINARY_DIR} --deb)
set_tests_properties(install_full PROPERTIES LABELS full)
set_tests_properties(install install_full PROPERTIES RESOURCE_LOCK installing)
