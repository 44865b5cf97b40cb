lutra_library(files PkgConfig::sodium TBB::tbb)
