#pragma once

#include <vector>

#include "assembler/lexer.h"
#include "assembler/names.h"

/// The directives that say how values are given and printed. Each function takes what follows the directive.
namespace lutra::assembler {

void take_scale(Lexer& lexer, Assembly& assembly);
void take_clamp(Lexer& lexer, Assembly& assembly);
void take_labels(Lexer& lexer, Assembly& assembly);
void take_headings(Lexer& lexer, Assembly& assembly);

/// Takes `, "no", "mild" = 5, "severe"`, as long as there are commas.
std::vector<Label> take_label_list(Lexer& lexer, Assembly& assembly, Type type);

}  // namespace lutra::assembler
