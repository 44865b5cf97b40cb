lutra_test(cli lutra_runtime)
add_dependencies(test_cli lutra)
target_compile_definitions(test_cli PRIVATE LUTRA_COMMAND_DIR="$<TARGET_FILE_DIR:lutra>")
