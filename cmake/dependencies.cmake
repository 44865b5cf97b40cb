find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(TBB REQUIRED)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)

# LLVM's Support library alone, and static: loading libLLVM.so would slow every start.
find_program(LLVM_CONFIG NAMES llvm-config llvm-config-14 REQUIRED)
execute_process(COMMAND ${LLVM_CONFIG} --prefix OUTPUT_VARIABLE llvm_prefix OUTPUT_STRIP_TRAILING_WHITESPACE)
find_library(LLVM_SUPPORT libLLVMSupport.a HINTS ${llvm_prefix}/lib REQUIRED)
find_library(LLVM_DEMANGLE libLLVMDemangle.a HINTS ${llvm_prefix}/lib REQUIRED)
find_library(TERMINFO NAMES tinfo ncurses REQUIRED)
add_library(llvm_support INTERFACE IMPORTED)
target_include_directories(llvm_support INTERFACE ${llvm_prefix}/include)
target_link_libraries(llvm_support INTERFACE ${LLVM_SUPPORT} ${LLVM_DEMANGLE} ${TERMINFO} ${CMAKE_DL_LIBS})

# Programs take NTL statically, since loading it and GMP would slow every start. Its archive is not
# position-independent, so a shared object takes the shared library.
find_library(NTL_STATIC libntl.a REQUIRED)
find_library(GMP_STATIC libgmp.a REQUIRED)
find_library(NTL_SHARED ntl REQUIRED)
set(links_program "$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>")
add_library(ntl INTERFACE IMPORTED)
target_link_libraries(ntl INTERFACE "$<IF:${links_program},${NTL_STATIC},${NTL_SHARED}>"
                                    "$<${links_program}:${GMP_STATIC}>")
