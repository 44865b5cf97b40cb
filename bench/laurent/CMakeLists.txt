add_executable(bench_laurent main.cpp baseline.cpp)
target_link_libraries(bench_laurent PRIVATE lutra_runtime)
