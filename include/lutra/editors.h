#pragma once

#include <string>

namespace lutra {

/// Syntax highlighting for `.lasm` files, from this release's instruction table.
std::string vim_syntax();
/// A TextMate grammar, as JSON, for VS Code.
std::string textmate_grammar();

}  // namespace lutra
