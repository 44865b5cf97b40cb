# The benchmarks run the same trials.
add_library(lutra_amortized_trials STATIC trials/trials.cpp)
target_link_libraries(lutra_amortized_trials PUBLIC lutra_runtime)

lutra_test(amortized lutra_amortized_trials)
