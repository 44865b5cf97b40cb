lutra_test(toolkit lutra_runtime)
add_dependencies(test_toolkit lutra)
target_compile_definitions(test_toolkit PRIVATE LUTRA_COMMAND_DIR="$<TARGET_FILE_DIR:lutra>")
