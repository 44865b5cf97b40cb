lutra_test(sorted lutra_runtime)
target_sources(test_sorted PRIVATE ../runtime/support.cpp)
