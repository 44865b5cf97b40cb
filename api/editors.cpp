#include "lutra/editors.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "isa/instructions.h"

namespace lutra {
namespace {

constexpr std::array<std::string_view, 12> kTypeNames = {"u8",  "i8",  "u16", "i16", "u32",  "i32",
                                                         "u64", "i64", "f32", "f64", "bool", "char"};

/// Every spelling, with the trailing `i` that an instruction takes if its last operand can be a constant.
std::vector<std::string> mnemonics(bool control) {
  std::vector<std::string> words;
  for (const isa::Definition& row : isa::kInstructions) {
    if ((row.family == isa::Family::Branch || row.family == isa::Family::Control) != control) continue;
    isa::Slot::Role last = isa::Slot::Role::None;
    for (const isa::Slot& slot : row.form->slots)
      last = slot.role == isa::Slot::Role::None ? last : slot.role;
    for (const std::string_view spelling : {row.mnemonic, row.alias}) {
      if (spelling.empty()) continue;
      words.emplace_back(spelling);
      if (last == isa::Slot::Role::Value || last == isa::Slot::Role::Count)
        words.push_back(words.back() + "i");
    }
  }
  return words;
}

}  // namespace

std::string vim_syntax() {
  return fmt::format(R"vim(" Lutra assembly. Made by `lutra generate vim`.
if exists("b:current_syntax")
  finish
endif
syntax case ignore
syntax keyword lasmInstruction {}
syntax keyword lasmControl {}
syntax match lasmType /\<\({}\|q\d\+\.\d\+\)\>/
syntax match lasmRegister /\<[rw]\([12]\=\d\|3[01]\)\>/
syntax match lasmNumber /\<\(0x\x\+\|0b[01]\+\|\d\+\(\.\d\+\)\=\(e[-+]\=\d\+\)\=\)\>/
syntax match lasmLabel /^\s*[[:alnum:]_.]\+:\|\<\d[fb]\>/
syntax match lasmDirective /\(\w\|]\)\@<!\.\h\+\>/
syntax match lasmParameter /\\\(\w\+\|@\|()\)/
syntax match lasmString /"\([^"\\]\|\\.\)*"\|'\([^'\\]\|\\.\)*'/
syntax match lasmComment /\(;\|\/\/\).*/
highlight default link lasmInstruction Statement
highlight default link lasmControl Conditional
highlight default link lasmType Type
highlight default link lasmRegister Identifier
highlight default link lasmNumber Number
highlight default link lasmLabel Label
highlight default link lasmDirective PreProc
highlight default link lasmParameter Special
highlight default link lasmString String
highlight default link lasmComment Comment
let b:current_syntax = "lasm"
)vim",
                     fmt::join(mnemonics(false), " "), fmt::join(mnemonics(true), " "),
                     fmt::join(kTypeNames, "\\|"));
}

std::string textmate_grammar() {
  const auto any_of = [](const auto& words) { return fmt::format(R"((?i)\b({})\b)", fmt::join(words, "|")); };
  const std::vector<std::pair<std::string, std::string>> rules = {
      {"comment.line", "(;|//).*"},
      {"string.quoted", R"("([^"\\]|\\.)*"|'([^'\\]|\\.)*')"},
      {"entity.name.function", R"(^\s*[\w.]+:|\b\d[fb]\b)"},
      {"variable.parameter", R"(\\(\w+|@|\(\)))"},
      {"storage.type", any_of(kTypeNames) + R"(|\bq\d+\.\d+\b)"},
      {"keyword.other.directive", R"((?<![\w\]])\.[A-Za-z_]+\b)"},
      {"keyword.control", any_of(mnemonics(true))},
      {"support.function", any_of(mnemonics(false))},
      {"variable.language", R"((?i)\b[rw]([12]?\d|3[01])\b)"},
      {"constant.numeric", R"((?i)\b(0x[0-9a-f]+|0b[01]+|\d+(\.\d+)?(e[-+]?\d+)?)\b)"}};
  nlohmann::ordered_json grammar = {{"name", "Lutra assembly"}, {"scopeName", "source.lasm"}};
  for (const auto& [scope, pattern] : rules)
    grammar["patterns"].push_back({{"name", scope + ".lasm"}, {"match", pattern}});
  return grammar.dump(2) + "\n";
}

}  // namespace lutra
