#include "runtime/kernels/kernels.h"
#include "tests/cli/furnish.h"

namespace lutra::test {
namespace {

TEST_CASE("a stack of 1 MB is enough, with 1, 2 or 16 threads") {
  const Shell shell;
  link_keys_and_samples(shell);
  const std::string expected = shell.ok("lutra sim programs/gcd.lasm a=252 b=105");
  CHECK(shell.ok(
            "ulimit -s 1024; lutra sim programs/gcd.lasm a=252 b=105; lutra cost programs/aes128.lasm >&2") ==
        expected);
  for (const int threads : {1, 2, 16}) {
    CHECK(shell.ok(fmt::format(
              "ulimit -s 1024; lutra try programs/average.lasm values=9,200,31,4,6 --threads {}", threads)) ==
          shell.ok("lutra sim programs/average.lasm values=9,200,31,4,6"));
  }
}

TEST_CASE("endless calls and loops are refused within 2 GB") {
  const Shell shell;
  shell.write("calls.lasm", "f: call f\n");
  shell.write("loop.lasm", ".input u8 a\n.var u8 v[256]\nld r0, a\nl: add r0, r0, r0\nst v[r0], r0\njmp l\n");
  shell.refuses("ulimit -v 2000000; lutra sim calls.lasm", "256");
  shell.refuses("ulimit -v 2000000; lutra sim loop.lasm a=1", "--max-steps");
}

/// A mount namespace of one's own needs no privilege, but many containers forbid it.
bool cannot_mount() { return std::system("unshare -rm mount -t tmpfs tmpfs /tmp 2>/dev/null") != 0; }

TEST_CASE("a full disk gives a message and harms no file" * doctest::skip(cannot_mount())) {
  const Shell shell;
  link_keys_and_samples(shell);
  shell.write("long.lasm", kLong);
  shell.write("on-small-disk", R"(
      mount -t tmpfs -o size=16k tmpfs disk
      echo old > disk/out.ct
      fails() { "$@" 2>&1 | grep -c 'disk/.*No space left on device'; echo "status ${PIPESTATUS[0]}"; }
      fails lutra keygen -o disk
      fails lutra encrypt long.lasm --key keys/public.key a=1 -o disk/out.ct
      head -c 4096 /dev/zero > disk/filler
      run=(lutra run long.lasm -O0 --key keys/server.key in.ct turns=6 --checkpoint disk/saved)
      fails "${run[@]}" -o out.ct --checkpoint-seconds 0.01
      fails "${run[@]}" -o disk/out.ct
      ls -A disk; cat disk/out.ct
      "${run[@]}" -o out.ct && lutra decrypt --key keys/secret.key out.ct)");
  CHECK(shell.ok("lutra encrypt long.lasm --key keys/secret.key a=3 -o in.ct; mkdir disk; unshare -rm bash "
                 "on-small-disk") ==
        "1\nstatus 1\n1\nstatus 1\n1\nstatus 1\n1\nstatus 1\nfiller\nout.ct\nsaved\nold\n" +
            shell.ok("lutra sim long.lasm a=3 turns=6"));
}

TEST_CASE("files move between SIMD targets" * doctest::test_suite("full")) {
  const Shell shell;
  shell.write("long.lasm", kLong);
  const auto targets = runtime::supported_kernels();
  for (size_t first = 0; first < targets.size(); ++first) {
    const auto target = [&](size_t step) { return targets[(first + step) % targets.size()].name; };
    CHECK(shell.ok(fmt::format(R"(
        LUTRA_SIMD={} lutra keygen -o . --force
        LUTRA_SIMD={} lutra encrypt long.lasm --key public.key a=77 -o in.ct
        LUTRA_SIMD={} lutra run long.lasm -O0 --key server.key in.ct turns=3 -o out.ct
        LUTRA_SIMD={} lutra decrypt --key secret.key out.ct)",
                               target(0), target(1), target(2), target(3))) ==
          shell.ok("lutra sim long.lasm a=77 turns=3"));
  }
}

#ifdef __x86_64__
TEST_CASE("a processor with no AVX runs on the same files" * doctest::test_suite("full")) {
  const Shell shell;
  link_keys_and_samples(shell);
  shell.write("long.lasm", kLong);
  // The first has no SSE4 either. Emulation is slow, so only the second does the server's work.
  CHECK(shell.ok(R"sh(
      on() { qemu-x86_64 -cpu "$1" "$(command -v lutra)" "${@:2}"; }
      on qemu64 encrypt long.lasm --key keys/public.key a=77 -o in.ct
      on Westmere run long.lasm -O0 --key keys/server.key in.ct turns=2 -o out.ct
      lutra decrypt --key keys/secret.key out.ct
      on qemu64 decrypt --key keys/secret.key out.ct)sh") ==
        shell.ok("lutra sim long.lasm a=77 turns=2; lutra sim long.lasm a=77 turns=2"));
  shell.refuses(
      "LUTRA_SIMD=avx2 qemu-x86_64 -cpu Westmere \"$(command -v lutra)\" decrypt --key keys/secret.key "
      "out.ct",
      "runs only");
}
#endif

}  // namespace
}  // namespace lutra::test
