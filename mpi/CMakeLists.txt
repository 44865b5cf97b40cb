# Without MPI everything else still builds. The command looks for this module in its own folder.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_CXX_FOUND)
  add_library(lutra_mpi MODULE world.cpp)
  target_link_libraries(lutra_mpi PRIVATE lutra_settings MPI::MPI_CXX)
  set_target_properties(lutra_mpi PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  add_dependencies(lutra lutra_mpi)
endif()
