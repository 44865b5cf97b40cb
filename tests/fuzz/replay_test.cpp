#include "tests/files/support.h"
#include "tests/fuzz/targets/targets.h"

namespace lutra::test {
namespace {

const fuzz::Target& target_named(std::string_view name) {
  for (const fuzz::Target& target : fuzz::targets()) {
    if (target.name == name) return target;
  }
  throw std::invalid_argument("no fuzz target is named " + std::string(name));
}

TEST_CASE("kept inputs are refused if their name says so, and otherwise accepted") {
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(LUTRA_SOURCE_DIR "/tests/fuzz/inputs")) {
    if (entry.is_directory()) continue;
    const std::filesystem::path& path = entry.path();
    INFO(path.string());
    const bool is_accepted =
        fuzz::feed(target_named(path.parent_path().filename().string()), read_file(path));
    CHECK(is_accepted != path.filename().string().starts_with("refused-"));
  }
}

TEST_CASE("the file targets reach the contents behind a wrong checksum") {
  for (const auto& [target, name] : {std::pair("key", "secret.key"),
                                     {"key", "public.key"},
                                     {"object", "program.lobj"},
                                     {"records", "inputs.ct"},
                                     {"checkpoint", "branches.ckpt"}}) {
    INFO(name);
    std::string bytes = read_file(LUTRA_SOURCE_DIR "/tests/files/fixtures/1/" + std::string(name));
    bytes.back() ^= 1;
    CHECK(fuzz::feed(target_named(target), bytes));
    CHECK_FALSE(fuzz::feed(target_named(target), bytes.substr(0, bytes.size() - 1)));
  }
}

TEST_CASE("the trustees' target opens the stored files, and survives a change to each of their first bytes") {
  for (const char* name : {"trustee-1.key", "result.release", "1.part"}) {
    INFO(name);
    const std::string bytes = read_file(LUTRA_SOURCE_DIR "/tests/trustees/fixtures/1/" + std::string(name));
    CHECK(fuzz::feed(target_named("trustees"), bytes));
    CHECK_FALSE(fuzz::feed(target_named("trustees"), bytes.substr(0, bytes.size() - 1)));
    for (size_t at = 40; at < 200; ++at) {
      std::string changed = bytes;
      changed[at] = static_cast<char>(~changed[at]);
      CHECK_NOTHROW(fuzz::feed(target_named("trustees"), changed));
    }
  }
}

}  // namespace
}  // namespace lutra::test
