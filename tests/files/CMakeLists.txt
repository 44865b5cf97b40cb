lutra_test(files lutra_files)
