lutra_library(vm lutra_isa lutra_runtime TBB::tbb)
