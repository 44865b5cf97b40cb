lutra_test(laurent lutra_runtime)
target_sources(test_laurent PRIVATE ${PROJECT_SOURCE_DIR}/bench/laurent/baseline.cpp)
