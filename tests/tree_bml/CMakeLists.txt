lutra_test(tree_bml lutra_runtime)
target_sources(test_tree_bml PRIVATE ../runtime/support.cpp)
