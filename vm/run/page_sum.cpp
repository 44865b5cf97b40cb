#include "vm/run/page_sum.h"

#include <memory>

#include "runtime/lhe/evaluator.h"

namespace lutra::vm {

using runtime::lhe::kPageBytes;

PageSum::PageSum(size_t records, uint32_t record_bytes)
    : record_bytes_(record_bytes),
      bytes_(bytes_of(records, record_bytes)),
      pages_((bytes_ + kPageBytes - 1) / kPageBytes) {}

uint64_t PageSum::start_of(size_t record, uint32_t record_bytes) {
  if (record_bytes == 0) return 0;
  if (record_bytes >= kPageBytes) return record * ((record_bytes + kPageBytes - 1) / kPageBytes) * kPageBytes;
  const size_t per_page = kPageBytes / record_bytes;
  return record / per_page * kPageBytes + record % per_page * record_bytes;
}

uint64_t PageSum::bytes_of(size_t records, uint32_t record_bytes) {
  return records == 0 ? 0 : start_of(records - 1, record_bytes) + record_bytes;
}

void PageSum::add(size_t record, size_t page, runtime::lhe::Term term) {
  const uint64_t start = start_of(record, record_bytes_);
  runtime::lhe::Leaf& sum = pages_[start / kPageBytes + page];
  const auto before = std::make_unique<runtime::lhe::Leaf>(sum);
  term.turn = (term.turn + start % kPageBytes) % (2 * runtime::lhe::kDegree);
  runtime::lhe::add(sum, std::array{runtime::lhe::Term{before.get()}, term});
}

runtime::lhe::Bundle PageSum::bundle(double noise) const {
  return runtime::lhe::Bundle::of_pages(pages_, bytes_, noise);
}

}  // namespace lutra::vm
