add_executable(bench_toolkit half.cpp main.cpp ntt.cpp tables.cpp traces.cpp)
target_link_libraries(bench_toolkit PRIVATE lutra_runtime)
