lutra_test(laurent lutra_runtime)
target_sources(test_laurent PRIVATE ${PROJECT_SOURCE_DIR}/bench/laurent/baseline.cpp)
add_dependencies(test_laurent lutra)
target_compile_definitions(test_laurent PRIVATE LUTRA_COMMAND_DIR="$<TARGET_FILE_DIR:lutra>")
