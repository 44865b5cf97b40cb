if(NOT LUTRA_PYTHON)
  return()
endif()

set(pytest ${LUTRA_TEST_PYTHON} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
add_test(NAME serve COMMAND ${pytest} -m "not full")
add_test(NAME serve_full COMMAND ${pytest} -m full)
set_tests_properties(serve serve_full PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
set_tests_properties(serve_full PROPERTIES LABELS full TIMEOUT 3600)
