lutra_test(fuzz lutra_fuzz_targets)
