lutra_library(runtime lutra_files hwy::hwy TBB::tbb PkgConfig::sodium ntl)

# Highway includes these files once for each SIMD target.
set_source_files_properties(kernels/kernels.cpp amortized/filter.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
