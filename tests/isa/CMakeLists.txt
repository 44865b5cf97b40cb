lutra_test(isa lutra_assembler)
