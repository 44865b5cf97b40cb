#pragma once

#include "compiler/interface.h"
#include "compiler/machine/builder.h"

namespace lutra::compiler {

/// The variables through which one parameter comes in and goes out, one for each member. The entry works on
/// the only one itself if it can, and otherwise on a copy of them all in C's layout.
class Port {
 public:
  /// Declares them. `scales` has an entry for each member.
  Port(Code& code, const Parameter& parameter, bool is_written,
       const std::vector<std::optional<Scale>>& scales);

  /// Of the C object.
  Value address() const { return address_; }
  void copy_in(Builder& builder) const;
  void copy_out(Builder& builder) const;

 private:
  template <class Copy>
  void for_each_element(Builder& builder, Copy copy) const;

  const Parameter& parameter_;
  isa::Storage storage_;
  uint32_t first_variable_;
  bool is_copied_;
  Value address_;
};

}  // namespace lutra::compiler
