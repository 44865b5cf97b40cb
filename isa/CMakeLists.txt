lutra_library(isa)
