if(TARGET lutra-cc)
  lutra_test(compiler lutra_api lutra_files lutra_vm_harness ${CMAKE_DL_LIBS})
  # The hardware is the reference for floating point, one operation at a time.
  target_compile_options(test_compiler PRIVATE -ffp-contract=off)
  add_dependencies(test_compiler lutra-cc)
endif()
