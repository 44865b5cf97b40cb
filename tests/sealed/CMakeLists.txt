lutra_test(sealed lutra_api lutra_sealed lutra_vm_harness)
add_dependencies(test_sealed lutra)
target_compile_definitions(test_sealed PRIVATE LUTRA_COMMAND_DIR="$<TARGET_FILE_DIR:lutra>")
