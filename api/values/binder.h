#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "isa/object.h"
#include "lutra/values.h"
#include "vm/job.h"

namespace lutra::api {

/// What a command does about one class of inputs.
enum class Need : uint8_t { Required, Optional, Ignored, Refused };

struct Needs {
  Need secrets = Need::Required;
  Need publics = Need::Required;
  bool fold = false;  ///< Only the first record needs its `.state`.
};

/// One record's clear inputs, by variable. Both lists are empty for a variable of which nothing is given.
struct Assignment {
  vm::Memory elements;
  std::vector<std::vector<bool>> given;
};

/// Matches given values to a program's inputs. Every error is a `ValueError` that names the value.
class Binder {
 public:
  Binder(const isa::Object& object, Needs needs);

  const isa::Object& object() const { return *object_; }
  Assignment empty() const;
  /// The input of exactly this name, or null.
  const isa::Variable* find(std::string_view name) const;
  bool ignores(const isa::Variable& input) const { return need_of(input) == Need::Ignored; }

  void bind(const Entry& entry, Assignment& assignment) const;
  void require_complete(const Assignment& assignment, bool is_first) const;

  /// For a message: "the inputs are a, b[8]".
  std::string list_inputs() const;

 private:
  Need need_of(const isa::Variable& input) const;
  [[noreturn]] void refuse_unknown(std::string_view name) const;

  const isa::Object* object_;
  Needs needs_;
  std::unordered_map<std::string_view, const isa::Variable*> inputs_;
};

/// The public inputs alone.
vm::Memory publics_of(const isa::Object& object, const Assignment& assignment);

}  // namespace lutra::api
