#include "api/records/ledger.h"

#include "tests/api/support.h"

namespace lutra::test {
namespace {

std::pair<uint64_t, uint64_t> range_of(const std::optional<api::Chunk>& chunk) {
  return chunk ? std::pair(chunk->first, chunk->records) : std::pair<uint64_t, uint64_t>();
}

TEST_CASE("a ledger resumes around groups that were finished or saved out of order") {
  const Scratch scratch;
  const Ciphertext pair = Ciphertext::load(LUTRA_SOURCE_DIR "/tests/files/fixtures/1/result.ct");
  const api::RecordHeader& header = pair.file().header();
  files::Reader reader = pair.file().reader();
  const api::Batch batch = pair.file().read_batch(reader);
  const RunOptions options = {.checkpoint = scratch.path("saved")};
  Destination result;
  const auto open = [&] {
    return api::Ledger({.parameters = header.parameters, .fields = header.fields, .records = 12}, header.key,
                       "the key", result, options, {});
  };
  const auto rotations = [](uint64_t count) { return vm::Report{.total = {.blind_rotations = count}}; };
  {
    api::Ledger ledger = open();
    ledger.enter(2, {8, 2, vm::Snapshot{.steps = 5, .bundle = batch.bundle}}, {});
    ledger.enter(1, {4, 2, batch}, rotations(10));
    ledger.enter(0, {0, 2, batch}, rotations(20));
    ledger.save();
  }
  api::Ledger ledger = open();
  CHECK(ledger.finished() == 4);
  CHECK((range_of(ledger.take({100})) == std::pair<uint64_t, uint64_t>(2, 2)));
  CHECK((range_of(ledger.take({1})) == std::pair<uint64_t, uint64_t>(6, 1)));
  CHECK((range_of(ledger.take({100})) == std::pair<uint64_t, uint64_t>(7, 1)));
  const std::optional<api::Chunk> saved = ledger.take({1});
  REQUIRE((range_of(saved) == std::pair<uint64_t, uint64_t>(8, 2)));
  CHECK(saved->snapshot.value().steps == 5);
  CHECK((range_of(ledger.take({100})) == std::pair<uint64_t, uint64_t>(10, 2)));
  CHECK_FALSE(ledger.take({100}).has_value());

  for (const uint64_t first : {10, 8, 6}) ledger.enter(0, {first, 2, batch}, rotations(1));
  CHECK_FALSE(ledger.is_complete());
  ledger.enter(0, {2, 2, batch}, rotations(4));
  CHECK(ledger.commit().total.blind_rotations == 34);
  CHECK(result.ciphertext().records() == 12);
  CHECK(scratch.names().empty());
}

}  // namespace
}  // namespace lutra::test
