#pragma once

#include <span>
#include <string>

#include "runtime/core/gadget.h"

/// Each prints a table of docs/toolkit.md. "The paper" is Wang, Ha and others, "Refined TFHE Leveled
/// Homomorphic Evaluation and Its Application".
namespace lutra::runtime::toolkit {

/// The degree of all the paper's rings here, and log2 of their deviation in its Table 11.
inline constexpr unsigned kPaperDegree = 2048;
inline constexpr double kPaperLog2Sigma = -49.94;

/// How many CMuxes of variance `cmux` fit beside `other` within `margin`, at the paper's failure rate of
/// 2^-40.
double paper_depth(double margin, double other, double cmux);

void print_traces();
void print_table_3();
void print_table_3_ntt();
void print_table_7();
void print_table_8();
void print_recommended();
void print_half_bootstrap();

}  // namespace lutra::runtime::toolkit
