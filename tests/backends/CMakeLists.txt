lutra_test(backends lutra_vm_harness lutra_api)
