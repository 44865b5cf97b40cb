#pragma once

#include <string>
#include <string_view>

#include "api/values/binder.h"

namespace lutra::api {

/// Gives a slice its elements, in row order. A value that does not fit is a `BadValue` that names it.
class Filler {
 public:
  /// The arguments must outlive this.
  Filler(const Binder& binder, const Slice& slice, Assignment& assignment);

  /// One element, or a row of a `char` array.
  void add(const Element& element);
  /// Text in any form of the command line: a list, `hex:...`, `text:...`, or the characters themselves.
  void add_all(std::string_view text);
  /// The stand-ins for all that is left. Where there is none, `cause` says what was found in its place.
  void add_gaps(std::string_view cause);
  /// Requires that all of the slice has been given, and no more.
  void finish();

  /// Whether a gap here would be filled.
  bool has_stand_in() const;

 private:
  void put(uint64_t bits);
  void add_gap(std::string_view cause);
  void add_characters(std::string_view text);
  void add_bytes(std::string_view text);
  void add_hex(std::string_view digits, uint64_t count);
  void add_list(std::string_view text);
  void check_group(uint64_t start) const;
  [[noreturn]] void refuse(std::string_view cause, bool is_gap = false) const;
  [[noreturn]] void refuse_element(std::string_view cause, bool is_gap = false) const;

  const Binder& binder_;
  const Slice& slice_;
  const Field& field_;
  Assignment& assignment_;
  uint64_t first_;
  bool is_wanted_;
  uint32_t item_length_;
  uint64_t added_ = 0;  ///< It goes on counting past the slice's end.
};

}  // namespace lutra::api
