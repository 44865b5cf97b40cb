#include "tests/cli/furnish.h"

namespace lutra::test {
namespace {

/// Has a tally of 0 in tally.ct and a ballot of 1. `$vote` adds the one to the other.
std::string start_tally(const Shell& shell) {
  link_keys_and_samples(shell);
  shell.write("tally.lasm", ".state u8 n\n.input u8 v\nld r0, n\nld r1, v\nadd r0, r0, r1\nst n, r0\n");
  shell.ok(R"(lutra encrypt tally.lasm --key keys/secret.key --partial n=0 -o tally.ct
              lutra encrypt tally.lasm --key keys/secret.key --partial v=1 -o ballot.ct)");
  return "vote='lutra run tally.lasm --key keys/server.key tally.ct ballot.ct -o tally.ct'\n";
}

/// The start of a command line on which the `count`th use of a system call meets `fate`.
std::string tampered(std::string_view call, int count, std::string_view fate) {
  return fmt::format("strace -f -qq -o /dev/null -e trace={0} -e inject={0}:{1}:when={2} ", call, fate,
                     count);
}

TEST_CASE("runs that replace one tally take turns") {
  const Shell shell;
  CHECK(shell.ok(start_tally(shell) + R"($vote & $vote & $vote
                                         wait
                                         lutra decrypt --key keys/secret.key tally.ct)") == "n = 3\n");
}

TEST_CASE("status 1 means that no output changed, and status 4 that one did") {
  const Shell shell;
  const std::string start = start_tally(shell);
  const std::string before = shell.read("tally.ct");
  shell.refuses(start + "$vote --stats /dev/full", "/dev/full: cannot write");
  CHECK((shell.read("tally.ct") == before));
  shell.refuses(start + "set -o pipefail; $vote --stats - | true", "do not run it again", 4);
  CHECK(shell.ok("lutra decrypt --key keys/secret.key tally.ct") == "n = 1\n");

  // The draft is flushed, then the folder, and after the rename the folder again.
  shell.write("out", "old");
  shell.refuses(tampered("fsync", 2, "error=EIO") + "lutra asm tally.lasm -o out", "out: cannot write");
  CHECK(shell.read("out") == "old");
  shell.refuses(tampered("fsync", 3, "error=EIO") + "lutra asm tally.lasm -o out", "did not confirm", 4);
}

TEST_CASE("an output never replaces an included file") {
  const Shell shell;
  shell.write("part.lasm", "nop\n");
  shell.write("main.lasm", ".include \"part.lasm\"\n");
  shell.refuses("lutra asm main.lasm -o part.lasm", "already uses that file");
  shell.refuses("lutra cost main.lasm --dot ./part.lasm", "already uses that file");
  CHECK(shell.read("part.lasm") == "nop\n");
}

TEST_CASE("a dash is standard output or standard input") {
  const Shell shell;
  start_tally(shell);
  CHECK(shell.ok(R"(lutra encrypt tally.lasm --key keys/secret.key n=4 v=1 -o - |
                    lutra run tally.lasm --key keys/server.key - -o - |
                    lutra decrypt --key keys/secret.key -)") == "n = 5\n");
  CHECK_FALSE(shell.has("-"));
  shell.refuses("lutra run tally.lasm --key keys/server.key tally.ct ballot.ct -o - --stats -",
                "already uses");
  shell.refuses("lutra keygen -o -", "standard output", 2);
}

void check_killed_keygen(std::string_view call, int count) {
  CAPTURE(call);
  CAPTURE(count);
  const Shell shell;
  link_keys_and_samples(shell);
  shell.ok("mkdir new; cp keys/* new");
  CHECK(shell(tampered(call, count, "signal=KILL") + "lutra keygen -o new --force").status == 137);
  CHECK(shell.ok("ls -A new | grep -v '^[a-z]*.key$' || true").empty());
  // Bytes 16 to 31 are the key's identity.
  CHECK(std::stoi(shell.ok(
            "for key in $(find new -type f); do od -An -j16 -N16 $key; done | sort -u | wc -l")) <= 1);
}

TEST_CASE("a killed keygen leaves no keys of two sets, and no draft") { check_killed_keygen("linkat", 2); }

TEST_CASE("keygen may be killed at any change to the folder" * doctest::test_suite("full")) {
  for (const char* call : {"unlink,unlinkat", "linkat"}) {
    for (int count = 1; count <= 3; ++count) check_killed_keygen(call, count);
  }
}

TEST_CASE("keygen warns that auto includes the sparse key") {
  const Shell shell;
  // The warning comes before any work, so a folder that cannot be made is enough.
  shell.write("file", "");
  shell.refuses("lutra keygen --backend auto -o file/keys", "sparse key");
}

TEST_CASE("numbers in options are decimal and finite") {
  const Shell shell;
  shell.write("p.lasm", "nop\n");
  check_has(shell.ok("lutra cost p.lasm --threads 010"), "on 10 threads");
  shell.write("nine.lasm", ".rept 9\nnop\n.endr\n");
  shell.ok("lutra sim nine.lasm --max-steps 010");
  const std::string run = "lutra run p.lasm --key k -o out ";
  for (const char* bad : {"nan", "inf", "-1", "1s", "''"})
    shell.refuses(run + "--checkpoint-seconds " + bad, "--checkpoint-seconds", 2);
  for (const char* bad : {"nan", "0", "2^-inf", "2^nan"})
    shell.refuses(fmt::format("lutra params --search --failure {}", bad), "not a probability", 2);
  shell.refuses(run + "--cycles 0", "from 1 to 1000000,", 2);
  shell.refuses(run + "--threads 5000", "from 1 to 4096,", 2);
  shell.refuses(run + "-O 010", "from 0 to 3,", 2);
}

}  // namespace
}  // namespace lutra::test
