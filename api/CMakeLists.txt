find_package(nlohmann_json REQUIRED)
find_library(CSV csv REQUIRED)

lutra_library(api)
target_link_libraries(lutra_api PRIVATE lutra_assembler lutra_vm lutra_sealed llvm_support nlohmann_json::nlohmann_json ${CSV})
target_compile_definitions(lutra_api PRIVATE LUTRA_VERSION="${PROJECT_VERSION}")
