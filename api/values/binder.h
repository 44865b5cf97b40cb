#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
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
  std::map<uint32_t, uint64_t> clamped;  ///< How many values of each variable became an end of its range.
  uint64_t row = 0;                      ///< The one being read, of a table that is read by columns.
};

/// A name and its indexes, as in "orders[2].price".
struct Reference {
  struct Index {
    uint64_t value = 0;
    uint32_t part = 0;  ///< How many dots come before it.
  };

  /// Text that is not of that form is all name.
  explicit Reference(std::string_view text);

  std::string name;
  std::vector<Index> indexes;
};

/// The consecutive elements of an input that a name stands for.
struct Slice {
  uint32_t variable = 0;
  uint32_t first = 0;
  uint32_t count = 1;
  uint32_t stride = 0;  ///< How far `first` moves for each `Assignment::row`.
  std::string name;     ///< For messages.
};

using Given = decltype(Entry::value);

/// Matches given values to a program's inputs. Every error is a `ValueError` that names the value.
class Binder {
 public:
  Binder(const isa::Object& object, Needs needs, const TableOptions& options = {});
  /// One for which a name leaves out the first index, and `Assignment::row` gives it.
  Binder by_columns() const;

  bool reads_columns() const { return reads_columns_; }
  const TableOptions& options() const { return options_; }
  /// By variable.
  const std::map<uint32_t, Field>& inputs() const { return inputs_; }
  const Field& field_at(const Slice& slice) const { return inputs_.at(slice.variable); }
  Assignment empty() const;

  /// Throws for indexes that the input does not have.
  Slice slice_of(uint32_t variable, std::vector<Reference::Index> indexes) const;
  /// Whether values for it are wanted. Throws if they are refused.
  bool takes(const Slice& slice) const;

  /// The entry's name must be exact.
  void bind(const Entry& entry, Assignment& assignment) const;
  void bind(const Slice& slice, const Given& given, Assignment& assignment) const;
  /// Gives an element its bits, unless it has been given already.
  void put(uint32_t variable, uint32_t element, uint64_t bits, Assignment& assignment) const;

  /// What `TableOptions::missing` has for an element.
  std::optional<uint64_t> stand_in(uint32_t variable, uint32_t element) const;
  /// Uses those for every element that is needed and not given.
  void fill_absent(Assignment& assignment, bool is_first) const;
  void require_complete(const Assignment& assignment, bool is_first) const;

  /// For a message: "the inputs are a, b[8]".
  std::string list_inputs() const;

 private:
  Need need_of(uint32_t variable) const;
  bool is_required(uint32_t variable, const Assignment& assignment, bool is_first) const;
  void add_stand_in(const Entry& entry, Assignment& stand_ins) const;

  const isa::Object* object_;
  Needs needs_;
  TableOptions options_;
  bool reads_columns_ = false;
  std::map<uint32_t, Field> inputs_;
  std::unordered_map<std::string_view, uint32_t> by_name_;
  Assignment stand_ins_;
};

/// The public inputs alone.
vm::Memory publics_of(const isa::Object& object, const Assignment& assignment);

}  // namespace lutra::api
