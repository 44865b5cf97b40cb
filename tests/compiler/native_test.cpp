// Each file of programs/ defines `void test(const uint8_t in[16], uint64_t out[32])`, with `out` as zeros. It
// must give what gcc's build gives: in the interpreter, in plans run in the clear, and encrypted.

#include <dlfcn.h>

#include <array>
#include <random>

#include "tests/compiler/support.h"
#include "tests/vm/support/harness.h"

namespace lutra::test {
namespace {

using vm::testing::Trial;

class Twins {
 public:
  explicit Twins(const std::string& path) : trial_(compile_to_assembly({path})) {
    compile_natively(
        scratch_, path,
        {"-shared", "-fPIC", "-o", "native.so", "-lm", path.ends_with(".c") ? "-std=gnu17" : "-std=gnu++20"});
    void* library = ::dlopen(scratch_.path("native.so").c_str(), RTLD_NOW);
    REQUIRE_MESSAGE(library != nullptr, ::dlerror());
    void* symbol = ::dlsym(library, "test");
    REQUIRE(symbol != nullptr);
    native_ = reinterpret_cast<decltype(native_)>(symbol);
  }

  /// Draws new inputs, and gives what the native build makes of them.
  vm::testing::Outcome draw() {
    std::array<uint8_t, 16> in;
    const bool is_small = random_() % 2 == 0;
    for (uint8_t& byte : in) {
      const std::array<uint64_t, 6> choices = {random_(), random_(),           0,
                                               255,       127 + random_() % 2, random_() % 4};
      byte = choices[is_small ? random_() % choices.size() : 0];
    }
    trial_.set("in", {in.begin(), in.end()});
    isa::Elements out(32);
    native_(in.data(), out.data());
    return {{out}};
  }

  const Trial& trial() const { return trial_; }

 private:
  Scratch scratch_;
  Trial trial_;
  void (*native_)(const uint8_t*, uint64_t*) = nullptr;
  std::mt19937_64 random_{1};
};

std::set<std::string> twin_programs() {
  std::set<std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator(LUTRA_SOURCE_DIR "/tests/compiler/programs")) {
    if (entry.path().extension() != ".h") paths.insert(entry.path());
  }
  return paths;
}

TEST_CASE("C and C++ give what the native build gives") {
  for (const std::string& path : twin_programs()) {
    SUBCASE(std::filesystem::path(path).filename().c_str()) {
      Twins twins(path);
      for (int round = 0; round < 300; ++round) {
        const auto expected = twins.draw();
        REQUIRE(twins.trial().interpret() == expected);
        if (round == 0) REQUIRE(twins.trial().run_clear() == expected);
      }
    }
  }
}

TEST_CASE("C and C++ give the same in more plans, and encrypted" * doctest::test_suite("full")) {
  for (const std::string& path : twin_programs()) {
    INFO(path);
    Twins twins(path);
    for (int round = 0; round < 10; ++round) {
      const auto expected = twins.draw();
      CHECK((round == 0 ? twins.trial().run_encrypted() : twins.trial().run_clear()) == expected);
    }
  }
}

}  // namespace
}  // namespace lutra::test
