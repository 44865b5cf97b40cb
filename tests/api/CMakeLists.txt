lutra_test(api lutra_api lutra_runtime)
