add_executable(bench_kernels kernels.cpp)
target_link_libraries(bench_kernels PRIVATE lutra_runtime benchmark::benchmark_main)
