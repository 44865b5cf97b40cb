lutra_test(assembler lutra_assembler)
