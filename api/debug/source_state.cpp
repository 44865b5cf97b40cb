#include "api/debug/source_state.h"

#include <algorithm>
#include <span>

namespace lutra::api {
namespace {

bool is_static(const isa::DebugBinding& binding) {
  return binding.kind == isa::DebugBinding::Kind::Address && !binding.operand.is_register();
}

}  // namespace

bool is_in_view(const isa::Object& object, uint32_t instruction) {
  return !object.debug || (object.debug->scope_at[instruction] &&
                           !object.files[object.code[instruction].location.file].text.empty());
}

SourceState::SourceState(const isa::Object& object, const vm::Interpreter& machine)
    : object_(&object), machine_(&machine), calls_(1) {
  for (uint32_t index = 0; index < info().variables.size(); ++index)
    variables_by_scope_.emplace(info().variables[index].scope, index);
  for (const isa::DebugBinding& binding : info().bindings) {
    if (is_static(binding)) statics_[binding.variable].address = binding.operand.value;
  }
  pass(true, nullptr);
}

std::vector<uint32_t> SourceState::follow(const vm::Secrecy* secrecy) {
  if (machine_->fault()) return {};
  const size_t depth = machine_->calls().size() + 1;
  const bool fell_through =
      depth < calls_.size() || (depth == calls_.size() && machine_->position() == position_ + 1);
  calls_.resize(depth);
  position_ = machine_->position();
  return pass(fell_through, secrecy);
}

std::vector<uint32_t> SourceState::pass(bool fell_through, const vm::Secrecy* secrecy) {
  std::vector<uint32_t> given;
  for (const isa::DebugBinding& binding :
       std::ranges::equal_range(info().bindings, position_, {}, &isa::DebugBinding::position)) {
    if (is_static(binding) || !(fell_through || binding.on_arrival)) continue;
    bind(binding, secrecy);
    if (binding.kind == isa::DebugBinding::Kind::Value) given.push_back(binding.variable);
  }
  return given;
}

void SourceState::bind(const isa::DebugBinding& binding, const vm::Secrecy* secrecy) {
  Whereabouts& where = calls_.back()[binding.variable];
  const uint64_t value = machine_->read(binding.operand);
  const bool is_secret =
      secrecy != nullptr && binding.operand.is_register() && secrecy->is_secret(binding.operand);
  if (binding.kind == isa::DebugBinding::Kind::Address) {
    where = {value, is_secret};
    return;
  }
  if (where.address || binding.bits == 0) where = {};
  if (binding.kind == isa::DebugBinding::Kind::Unknown) return;
  const Whereabouts::Piece piece = {binding.bit_offset, binding.bits == 0 ? 64 : binding.bits, value,
                                    is_secret};
  std::erase_if(where.pieces, [&](const Whereabouts::Piece& old) {
    return old.bit_offset < piece.bit_offset + piece.bits && piece.bit_offset < old.bit_offset + old.bits;
  });
  where.pieces.push_back(piece);
}

std::vector<SourceFrame> SourceState::frames() const {
  std::vector<SourceFrame> frames;
  const std::span<const uint32_t> calls = machine_->calls();
  for (size_t depth = calls.size() + 1; depth-- > 0;) {
    const uint32_t instruction = depth == calls.size() ? machine_->position() : calls[depth];
    if (instruction >= object_->code.size()) continue;
    const isa::Location& location = object_->code[instruction].location;
    std::optional<uint32_t> scope = info().scope_at[instruction];
    SourceFrame frame = {{}, location.file, location.line, scope.value_or(0), depth};
    for (; scope; scope = info().scopes[*scope].parent) {
      const isa::DebugScope& around = info().scopes[*scope];
      if (around.function.empty()) continue;
      frame.function = around.function;
      frames.push_back(frame);
      frame = {{}, around.call_file, around.call_line, around.parent.value_or(0), depth};
    }
  }
  return frames;
}

size_t SourceState::inlined_depth() const {
  if (machine_->position() >= object_->code.size()) return 0;
  size_t depth = 0;
  for (auto scope = info().scope_at[machine_->position()]; scope; scope = info().scopes[*scope].parent)
    depth += !info().scopes[*scope].function.empty() && info().scopes[*scope].parent;
  return depth;
}

std::vector<uint32_t> SourceState::variables_of(const SourceFrame* frame) const {
  std::vector<uint32_t> variables;
  std::optional<uint32_t> scope;
  if (frame != nullptr) scope = frame->scope;
  do {
    for (auto [entry, end] = variables_by_scope_.equal_range(scope); entry != end; ++entry)
      variables.push_back(entry->second);
    if (scope) scope = info().scopes[*scope].function.empty() ? info().scopes[*scope].parent : std::nullopt;
  } while (scope);
  return variables;
}

Whereabouts SourceState::whereabouts_of(uint32_t variable, size_t depth) const {
  for (const Bound* bound : {&calls_[depth], &statics_}) {
    if (const auto found = bound->find(variable); found != bound->end()) return found->second;
  }
  return {};
}

std::optional<std::pair<uint32_t, uint64_t>> SourceState::variable_at(uint64_t address) const {
  for (size_t depth = calls_.size() + 1; depth-- > 0;) {
    for (const auto& [variable, where] : depth == 0 ? statics_ : calls_[depth - 1]) {
      if (where.address && address - *where.address < info().size_of(info().variables[variable].type))
        return std::pair(variable, *where.address);
    }
  }
  return std::nullopt;
}

}  // namespace lutra::api
