find_package(CLI11 REQUIRED)
find_package(spdlog REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(lutra ${sources})
target_link_libraries(lutra PRIVATE lutra_api lutra_files CLI11::CLI11 spdlog::spdlog ${CMAKE_DL_LIBS})
# Nothing here is hot, and CLI11 is slow to optimise.
target_compile_options(lutra PRIVATE -O1)

add_subdirectory(mpi)
