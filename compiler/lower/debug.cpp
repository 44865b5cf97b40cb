#include "compiler/lower/debug.h"

#include <llvm/BinaryFormat/Dwarf.h>

#include "compiler/quote.h"

namespace lutra::compiler {
namespace {

namespace dwarf = llvm::dwarf;

constexpr const char* kLibraryFile = "<library>";

bool is_pointer(const llvm::DIType* type) {
  return llvm::is_contained(
      {dwarf::DW_TAG_pointer_type, dwarf::DW_TAG_reference_type, dwarf::DW_TAG_rvalue_reference_type},
      type->getTag());
}

/// Without typedefs and qualifiers; null for void.
const llvm::DIType* underlying(const llvm::DIType* type) {
  while (llvm::isa_and_nonnull<llvm::DIDerivedType>(type) && !is_pointer(type) &&
         type->getTag() != dwarf::DW_TAG_ptr_to_member_type) {
    type = llvm::cast<llvm::DIDerivedType>(type)->getBaseType();
  }
  return type;
}

/// 0 if it varies.
int64_t length_of(const llvm::DINode* dimension) {
  const auto* range = llvm::dyn_cast<llvm::DISubrange>(dimension);
  const auto* count =
      range != nullptr ? llvm::dyn_cast_if_present<llvm::ConstantInt*>(range->getCount()) : nullptr;
  return count != nullptr ? std::clamp<int64_t>(count->getSExtValue(), 0, isa::kMaxVariableBytes) : 0;
}

std::string spelling_of_type(const llvm::DIType* type, unsigned first_dimension = 0) {
  if (type == nullptr) return "void";
  if (!type->getName().empty()) return type->getName().str();
  if (const auto* derived = llvm::dyn_cast<llvm::DIDerivedType>(type)) {
    const std::string base = spelling_of_type(derived->getBaseType());
    return !is_pointer(type) ? base : base + (type->getTag() == dwarf::DW_TAG_pointer_type ? " *" : " &");
  }
  if (type->getTag() != dwarf::DW_TAG_array_type)
    return llvm::isa<llvm::DISubroutineType>(type) ? "function" : "unnamed";
  const auto* array = llvm::cast<llvm::DICompositeType>(type);
  std::string name = spelling_of_type(array->getBaseType());
  for (unsigned k = first_dimension; k < array->getElements().size(); ++k)
    name += fmt::format("[{}]", length_of(array->getElements()[k]));
  return name;
}

std::optional<Type> scalar_type_of(const llvm::DIType* type) {
  const auto* basic = llvm::dyn_cast_or_null<llvm::DIBasicType>(underlying(type));
  if (basic == nullptr) return std::nullopt;
  if (basic->getName() == "char") return Type::Char;
  if (basic->getEncoding() == dwarf::DW_ATE_boolean) return Type::Bool;
  const bool is_signed = basic->getSignedness() == llvm::DIBasicType::Signedness::Signed;
  const char letter = basic->getEncoding() == dwarf::DW_ATE_float ? 'f' : is_signed ? 'i' : 'u';
  return type_named(fmt::format("{}{}", letter, basic->getSizeInBits()));
}

std::string describe_enumeration(const llvm::DICompositeType& enumeration, Type type) {
  std::string text(name_of(type == Type::Char || type == Type::Bool ? Type::U8 : type));
  std::set<std::string> names;
  for (const llvm::DINode* node : enumeration.getElements()) {
    const auto* label = llvm::cast<llvm::DIEnumerator>(node);
    if (!names.insert(label->getName().lower()).second) continue;
    const uint64_t bits = label->getValue().sextOrTrunc(64).getZExtValue() & isa::all_ones(width_of(type));
    text += fmt::format(", {} = ", in_quotes(label->getName()));
    text += is_signed(type) ? std::to_string(isa::as_signed(bits, width_of(type))) : std::to_string(bits);
  }
  return text;
}

}  // namespace

DebugTables::DebugTables(const Job& job, Code& code) : job_(job), code_(code) {
  for (const std::string& source : job.sources) place_of(Position{source});
}

Place DebugTables::place_of(const Position& position) {
  auto found = files_.find(position.file);
  if (found == files_.end()) {
    if (job_.is_library(position.file)) return place_of_library();
    found = files_.emplace(position.file, Place{static_cast<uint32_t>(code_.files.size())}).first;
    code_.files.push_back({position.file, position.file == kLibraryFile ? "" : job_.text_of(position.file)});
  }
  return {found->second.file, position.line, std::max(position.column, 1U)};
}

Place DebugTables::place_of_library() { return place_of(Position{kLibraryFile}); }

Place DebugTables::place_in(const llvm::DILocalScope* scope, uint32_t line, uint32_t column) {
  Place place = place_of(Position{scope->getFilename().str(), line, column});
  if (code_.files[place.file].name != kLibraryFile) place.scope = number_of(scope);
  return place;
}

Place DebugTables::place_of(const llvm::DILocation* location) {
  if (location == nullptr) return {};
  while (location->getInlinedAt() != nullptr) location = location->getInlinedAt();
  return location->getLine() == 0
             ? Place{}
             : place_in(location->getScope(), location->getLine(), location->getColumn());
}

Place DebugTables::place_of(const llvm::DISubprogram* function) {
  return function == nullptr || function->getLine() == 0 ? place_of_library()
                                                         : place_in(function, function->getLine(), 1);
}

uint32_t DebugTables::number_of(const llvm::DILocalScope* scope) {
  scope = scope->getNonLexicalBlockFileScope();
  if (const auto found = numbers_.find(scope); found != numbers_.end()) return found->second;
  const auto* block = llvm::dyn_cast<llvm::DILexicalBlock>(scope);
  const std::string text = block != nullptr
                               ? fmt::format("\"\", {}", number_of(block->getScope()))
                               : in_quotes(scope->getName().empty() ? "initialiser" : scope->getName());
  scopes_.push_back(fmt::format(".debug scope {}, {}", scopes_.size(), text));
  return numbers_[scope] = scopes_.size() - 1;
}

std::optional<uint32_t> DebugTables::number_of(const llvm::DIVariable* variable) {
  if (const auto found = numbers_.find(variable); found != numbers_.end()) return found->second;
  if (variable->getName().empty() || variable->getName().starts_with("__") || variable->getType() == nullptr)
    return std::nullopt;
  const auto* scope = llvm::dyn_cast_or_null<llvm::DILocalScope>(variable->getScope());
  if (job_.is_library(scope != nullptr ? scope->getFilename() : variable->getFilename())) return std::nullopt;
  variables_.push_back(fmt::format(".debug variable {}, {}, {}", variables_.size(),
                                   in_quotes(variable->getName()),
                                   number_of(TypeKey{variable->getType(), 0})));
  if (scope != nullptr) variables_.back() += fmt::format(", {}", number_of(scope));
  return numbers_[variable] = variables_.size() - 1;
}

uint32_t DebugTables::number_of(TypeKey type) {
  const auto [found, is_new] = type_numbers_.emplace(type, types_.size());
  if (is_new) types_.push_back(type);
  return found->second;
}

std::string DebugTables::describe_members(const llvm::DICompositeType& type) {
  std::string text;
  for (const llvm::DINode* node : type.getElements()) {
    const auto* member = llvm::dyn_cast<llvm::DIDerivedType>(node);
    if (member == nullptr || member->isStaticMember() || member->isVirtual() ||
        (member->getTag() != dwarf::DW_TAG_member && member->getTag() != dwarf::DW_TAG_inheritance))
      continue;
    const std::string name =
        member->getName().empty() ? spelling_of_type(member->getBaseType()) : member->getName().str();
    text += fmt::format(", {}, {}, {}, {}", in_quotes(name), number_of(TypeKey{member->getBaseType(), 0}),
                        member->getOffsetInBits(),
                        member->isBitField() ? std::min<uint64_t>(member->getSizeInBits(), 64) : 0);
  }
  return text;
}

std::string DebugTables::describe(TypeKey key) {
  const llvm::DIType* type = underlying(key.first);
  if (type == nullptr) return "struct, 0";
  if (const auto scalar = scalar_type_of(type)) return std::string(name_of(*scalar));
  if (is_pointer(type)) {
    const llvm::DIType* target = llvm::cast<llvm::DIDerivedType>(type)->getBaseType();
    const bool is_data =
        underlying(target) != nullptr && !llvm::isa<llvm::DISubroutineType>(underlying(target));
    return is_data ? fmt::format("pointer, {}", number_of(TypeKey{target, 0})) : "pointer";
  }
  std::string opaque =
      fmt::format("struct, {}", std::min<uint64_t>(type->getSizeInBits() / 8, isa::kMaxVariableBytes));
  const auto* composite = llvm::dyn_cast<llvm::DICompositeType>(type);
  if (composite == nullptr) return opaque;
  if (type->getTag() == dwarf::DW_TAG_array_type) {
    const bool is_last = key.second + 1 >= composite->getElements().size();
    return fmt::format(
        "array, {}, {}",
        number_of(is_last ? TypeKey{composite->getBaseType(), 0} : TypeKey{type, key.second + 1}),
        length_of(composite->getElements()[key.second]));
  }
  if (type->getTag() != dwarf::DW_TAG_enumeration_type) return opaque + describe_members(*composite);
  const auto scalar = scalar_type_of(composite->getBaseType());
  return scalar ? describe_enumeration(*composite, *scalar) : opaque;
}

void DebugTables::finish() {
  // Describing one type may add others.
  for (size_t k = 0; k < types_.size(); ++k) {
    const TypeKey type = types_[k];
    code_.debug_directives.push_back(fmt::format(
        ".debug type {}, {}, {}", k, in_quotes(spelling_of_type(type.first, type.second)), describe(type)));
  }
  for (const auto* lines : {&scopes_, &variables_})
    std::ranges::copy(*lines, std::back_inserter(code_.debug_directives));
}

}  // namespace lutra::compiler
