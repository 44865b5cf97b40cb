#include "api/cluster/queues.h"
#include "tests/api/support.h"

namespace lutra::test {
namespace {

std::vector<uint64_t> chunks_of(uint64_t records, unsigned ranks, api::ChunkSize wanted) {
  api::Factoring factoring(ranks);
  std::vector<uint64_t> sizes;
  while (records > 0) records -= sizes.emplace_back(std::min(records, factoring.next(records, wanted)));
  return sizes;
}

TEST_CASE("chunks shrink towards the end of a run, but not below a batch") {
  using Sizes = std::vector<uint64_t>;
  CHECK(chunks_of(96, 2, {70, 4}) == Sizes{24, 24, 12, 12, 4, 4, 4, 4, 4, 4});
  CHECK(chunks_of(40, 2, {4, 4}) == Sizes(10, 4));
  CHECK(chunks_of(4096, 2, {2048, 2048}) == Sizes{2048, 2048});
  CHECK(chunks_of(3, 8, {70, 4}) == Sizes{1, 1, 1});
}

}  // namespace
}  // namespace lutra::test
