lutra_test(runtime lutra_runtime)

# This file includes the kernels' source, over vectors of its own.
set_source_files_properties(eight_lanes.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
