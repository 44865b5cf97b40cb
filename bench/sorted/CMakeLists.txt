add_executable(bench_sorted sorted.cpp)
target_link_libraries(bench_sorted PRIVATE lutra_runtime)
