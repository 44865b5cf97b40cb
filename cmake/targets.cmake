# Settings that all of the project's own code is compiled with.
add_library(lutra_settings INTERFACE)
target_include_directories(lutra_settings INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_compile_options(lutra_settings INTERFACE -Wall -Wextra -Wshadow -Wno-missing-field-initializers
                                                -fno-semantic-interposition)
target_link_libraries(lutra_settings INTERFACE fmt::fmt)

# lutra_library(NAME [LIBRARY...]) makes lutra_NAME from the sources in and below this folder.
function(lutra_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(lutra_${name} STATIC ${sources})
  target_link_libraries(lutra_${name} PUBLIC lutra_settings ${ARGN})
endfunction()

# lutra_test(NAME [LIBRARY...]) makes the doctest program test_NAME from the sources in this folder.
# Cases in the suite "full" are too slow for CI; they get a CTest entry of their own, labelled full.
function(lutra_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(test_${name} ${sources})
  target_compile_options(test_${name} PRIVATE -O1)
  target_link_libraries(test_${name} PRIVATE lutra_test_main ${ARGN})
  add_test(NAME ${name} COMMAND test_${name} --test-suite-exclude=full)
  add_test(NAME ${name}_full COMMAND test_${name} --test-suite=full)
  set_tests_properties(${name}_full PROPERTIES LABELS full TIMEOUT 7200)
endfunction()
