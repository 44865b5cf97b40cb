if(NOT LUTRA_PYTHON)
  return()
endif()
find_package(Python REQUIRED COMPONENTS Interpreter)

set(LUTRA_TEST_PYTHON ${Python_EXECUTABLE} CACHE FILEPATH "A Python that has tests/python/requirements.txt")
set(pytest ${LUTRA_TEST_PYTHON} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
add_test(NAME python COMMAND ${pytest} -m "not full")
add_test(NAME python_full COMMAND ${pytest} -m full)
set_tests_properties(python python_full PROPERTIES ENVIRONMENT
                     "PYTHONPATH=${PROJECT_BINARY_DIR}/python;OMP_NUM_THREADS=1;OPENBLAS_NUM_THREADS=1")
set_tests_properties(python_full PROPERTIES LABELS full TIMEOUT 7200)
