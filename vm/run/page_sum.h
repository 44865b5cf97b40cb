#pragma once

#include <vector>

#include "runtime/lhe/bundle.h"

namespace lutra::vm {

/// Adds the pages of equally long records up into one byte string, placed by `next_place`.
class PageSum {
 public:
  PageSum(size_t records, uint32_t record_bytes);

  static uint64_t start_of(size_t record, uint32_t record_bytes);
  static uint64_t bytes_of(size_t records, uint32_t record_bytes);

  /// `term` is page `page` of the record, and is zero past the record's end.
  void add(size_t record, size_t page, runtime::lhe::Term term);
  auto sink() {
    return [this](size_t record, size_t page, runtime::lhe::Term term) { add(record, page, term); };
  }
  runtime::lhe::Bundle bundle(double noise) const;

 private:
  uint32_t record_bytes_;
  uint64_t bytes_;
  std::vector<runtime::lhe::Leaf> pages_;
};

}  // namespace lutra::vm
