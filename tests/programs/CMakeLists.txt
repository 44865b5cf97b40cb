lutra_test(programs lutra_api)
