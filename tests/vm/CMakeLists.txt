# What other suites need to run a program through the VM too.
add_library(lutra_vm_harness STATIC support/harness.cpp support/loop_programs.cpp support/random_program.cpp)
target_compile_options(lutra_vm_harness PRIVATE -O1)
target_link_libraries(lutra_vm_harness PUBLIC lutra_vm lutra_assembler)

lutra_test(vm lutra_vm_harness)
