#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "compiler/machine/code.h"

namespace lutra::compiler {

/// Assembly text under way: its names, its declarations and its current line.
class Listing {
 public:
  /// Starts with the files and the data.
  explicit Listing(const Code& code);

  /// A name like `wish` that the assembler takes and nothing else has.
  std::string new_name(const std::string& wish, const std::string& prefix = {});
  std::string declare_register(const std::string& wish, const std::string& prefix, unsigned width);
  const std::string& name_of_variable(uint32_t variable) const { return variables_[variable]; }
  std::string constant(Value value) const;

  void label(const std::string& name) { body_ += name + ":\n"; }
  void directive(const std::string& line);
  void instruction(const Place& place, Op op, const std::vector<std::string>& operands = {});

  std::string text() const { return declarations_ + '\n' + body_; }

 private:
  void declare_file(uint32_t number, const isa::SourceFile& file);
  void declare_data(const std::string& name, const Data& data);

  std::set<std::string> names_;
  std::map<std::string, uint32_t> suffixes_;
  std::vector<std::string> variables_;
  std::string declarations_, body_;
  Place place_;
};

}  // namespace lutra::compiler
