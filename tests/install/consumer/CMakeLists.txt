cmake_minimum_required(VERSION 3.25)
project(Consumer LANGUAGES CXX)

find_package(Lutra 0.1 REQUIRED)
add_executable(largest ${EXAMPLE})
target_link_libraries(largest PRIVATE Lutra::lutra)
