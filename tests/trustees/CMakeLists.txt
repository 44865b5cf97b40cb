lutra_test(trustees lutra_api lutra_runtime)
add_dependencies(test_trustees lutra)
target_compile_definitions(test_trustees PRIVATE LUTRA_COMMAND_DIR="$<TARGET_FILE_DIR:lutra>")
