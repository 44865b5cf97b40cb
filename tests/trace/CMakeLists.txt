lutra_test(trace lutra_vm_harness)
