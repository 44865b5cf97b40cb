# Without clang and LLVM 19 everything else still builds. The wheel never carries the compiler.
find_program(LLVM_CONFIG_19 llvm-config-19)
find_program(CLANG_19 clang-19)
if(LLVM_CONFIG_19)
  execute_process(COMMAND ${LLVM_CONFIG_19} --prefix OUTPUT_VARIABLE prefix OUTPUT_STRIP_TRAILING_WHITESPACE)
  find_library(LLVM_19 LLVM-19 HINTS ${prefix}/lib)
  find_library(LIBCLANG_19 clang-19 HINTS ${prefix}/lib)
endif()
if(SKBUILD OR NOT CLANG_19 OR NOT EXISTS ${prefix}/include/clang-c/Index.h OR NOT EXISTS ${prefix}/include/llvm/IR)
  return()
endif()

# Only lower/ reads LLVM's C++ headers, which take most of the time to build.
file(GLOB lowering CONFIGURE_DEPENDS lower/*.cpp)
add_library(lutra_lowering OBJECT ${lowering})
file(GLOB sources CONFIGURE_DEPENDS *.cpp source/*.cpp machine/*.cpp)
add_executable(lutra-cc ${sources})
foreach(target lutra_lowering lutra-cc)
  target_include_directories(${target} SYSTEM PRIVATE ${prefix}/include)
  target_compile_options(${target} PRIVATE -O1)
  target_link_libraries(${target} PRIVATE lutra_isa)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
endforeach()
if(NOT CMAKE_UNITY_BUILD)
  target_precompile_headers(lutra_lowering PRIVATE lower/llvm.h)
endif()
target_compile_definitions(lutra-cc PRIVATE LUTRA_CLANG="${CLANG_19}")
target_link_libraries(lutra-cc PRIVATE lutra_lowering lutra_files ${LLVM_19} ${LIBCLANG_19})

# The program finds its headers and the C library at ../lib/lutra.
set(resources ${PROJECT_BINARY_DIR}/lib/lutra)
foreach(header lutra.h parasol.h)
  configure_file(include/${header} ${resources}/include/${header} COPYONLY)
endforeach()
file(GLOB library CONFIGURE_DEPENDS library/*)
add_custom_command(
  OUTPUT ${resources}/library.bc
  COMMAND ${CLANG_19} -c -emit-llvm -std=gnu17 -O1 -Xclang -disable-llvm-passes -Xclang -disable-lifetime-markers
          -ffreestanding -fwrapv -fno-math-errno -fno-pic -Wall -Wextra -Wno-bitwise-instead-of-logical
          ${CMAKE_CURRENT_SOURCE_DIR}/library/library.c -o ${resources}/library.bc
  DEPENDS ${library})
target_sources(lutra-cc PRIVATE ${resources}/library.bc)

install(TARGETS lutra-cc RUNTIME DESTINATION bin COMPONENT compiler)
install(DIRECTORY ${resources} DESTINATION lib COMPONENT compiler)
install(FILES include/lutra.h include/parasol.h DESTINATION include COMPONENT compiler)
