#include "tests/cli/furnish.h"

namespace lutra::test {
namespace {

constexpr std::string_view kSum = R"(.equ   BIAS = 0
.input  u8 a, b
.public u8 n
.output u8 sum
.output q8.8 y
        ld   r0, a
        ld   r1, b
        assert r1
        add  r0, r0, r1
        ld   r1, n
        add  r0, r0, r1
        add  r0, r0, BIAS
        st   sum, r0
        st   y, q(0.5)
)";

/// Has p.lasm and keys/.
void furnish(const Shell& shell) {
  link_keys_and_samples(shell);
  shell.write("p.lasm", kSum);
}

TEST_CASE("usage") {
  const Shell shell;
  CHECK(shell.ok("lutra --version").starts_with("lutra "));
  for (const char* name : {"try", "asm", "sim", "debug", "cost", "keygen", "encrypt", "run", "decrypt",
                           "inspect", "params", "bench"}) {
    check_has(shell.ok("lutra --help"), fmt::format("\n  {} ", name));
    check_has(shell.ok(fmt::format("lutra {} --help", name)), fmt::format("Example:\n  lutra {} ", name));
  }
  shell.refuses("lutra", "a command is needed", 2);
  shell.refuses("lutra frobnicate", "frobnicate", 2);
  shell.refuses("lutra sim", "PROGRAM", 2);
  shell.refuses("lutra sim p.lasm --json --csv", "--csv", 2);
  shell.refuses("lutra sim p.lasm --max-steps -1", "--max-steps", 2);
  shell.refuses("lutra try p.lasm --threads 0", "--threads", 2);
  shell.refuses("lutra try p.lasm --backend other", "--backend", 2);
  shell.refuses("lutra run p.lasm in.ct -o out.ct", "--key", 2);
}

TEST_CASE("the author's commands") {
  const Shell shell;
  shell.write("p.lasm", kSum);
  shell.write("long.lasm", kLong);
  CHECK(shell.ok("lutra sim -D BIAS=10 p.lasm a=1 --json b=2 n=3") == "{\"sum\": 16, \"y\": 0.5}\n");
  check_has(shell.ok("lutra asm p.lasm -DBIAS=1 -o p.lobj --listing"), "add");
  CHECK(shell.ok("echo '{\"a\": 1}' | lutra sim p.lobj --inputs - b=2 n=3") == "sum = 7\ny = 0.5\n");
  check_has(shell("lutra sim p.lasm a=1 b=2 n=3 --trace").err, "sum = 6");
  check_has(shell.ok("printf 'b 9\\nwrong\\nr\\np r1\\n' | lutra debug p.lobj a=1 b=2 n=3"),
            "r1 = 2 (secret)");
  check_has(shell.ok("lutra cost long.lasm turns=3 --dot p.dot"), "add  r0, r0, 7");
  check_has(shell.read("p.dot"), "digraph");
  check_has(shell.ok("lutra inspect p.lobj"), "u8 a, u8 b");
  check_has(shell.ok("lutra params --json"), "\"security_bits\":128");

  shell.refuses("lutra sim p.lasm a=1 b=0 n=3", "p.lasm:8", 3);
  shell.refuses("lutra sim p.lasm a=1 b=2", "missing a value for n");
  shell.refuses("lutra sim absent.lasm", "absent.lasm");
  shell.refuses("lutra asm p.lasm -o ./p.lasm", "already uses that file");
  shell.refuses("lutra sim p.lasm a=1 b=2 n=3 >/dev/full", "standard output: cannot write");
  shell.write("bad.lasm", "nop\n  addd r0, r0, 1\n");
  shell.refuses("lutra asm bad.lasm -o bad.lobj", "bad.lasm:2:3");
  shell.ok("(echo a; yes 1 | head -n 50000) > many.csv");
  shell.refuses("set -o pipefail; lutra sim p.lasm --inputs many.csv b=1 n=1 | true", "Broken pipe");
}

TEST_CASE("a client and a server, as separate processes") {
  const Shell shell;
  furnish(shell);
  shell.write("a.csv", "a,b\n1,2\n3,0\n250,9\n");
  shell.ok(R"(lutra encrypt p.lasm --key keys/public.key --inputs a.csv n=9 -o in.ct
              lutra run p.lasm --key keys/server.key n=1 in.ct --threads 3 -O0 --stats stats.json -o out.ct)");
  const Reply reply = shell("lutra decrypt --key keys/secret.key out.ct --csv");
  CHECK(reply.status == 3);
  CHECK(reply.out == "sum,y\n4,0.5\n,\n4,0.5\n");
  CHECK(reply.err == "record 2: the program faulted at line 8\n");
  for (const char* member :
       {"seconds", "planning_seconds", "blind_rotations", "cmuxes", "log2_failure", "backends"}) {
    check_has(shell.read("stats.json"), fmt::format("\"{}\":", member));
  }
  check_has(shell.ok("lutra inspect out.ct --json"), "\"records\":3");
  check_has(shell.ok("lutra inspect keys/server.key"), "lhe");
  CHECK(shell.ok("stat -c %a keys/secret.key") == "600\n");

  const std::string secret = shell.read("keys/secret.key");
  const std::string result = shell.read("out.ct");
  shell.ok("head -c 5000 in.ct > cut.ct");
  shell.refuses("lutra keygen -o keys", "--force");
  shell.refuses("lutra keygen -o keys --backend lhe", "--force");
  shell.refuses("lutra asm p.lasm -o keys/secret.key", "--force");
  shell.refuses("lutra cost p.lasm n=1 --dot keys/secret.key", "--force");
  shell.refuses("lutra encrypt p.lasm --key keys/secret.key a=1 b=1 -o keys/secret.key", "--force");
  shell.refuses("lutra encrypt p.lasm --key keys/secret.key a=1 -o x.ct", "missing a value for b");
  shell.refuses("lutra encrypt p.lasm --key keys/server.key a=1 b=1 -o x.ct", "this is a server key");
  shell.refuses("ulimit -f 2; lutra encrypt p.lasm --key keys/secret.key a=1 b=1 -o out.ct",
                "out.ct: cannot write");
  shell.refuses("lutra run p.lasm --key keys/secret.key in.ct n=1 -o out.ct", "a server key is needed");
  shell.refuses("lutra run p.lasm --key keys/server.key cut.ct n=1 -o out.ct",
                "cut.ct: the file is truncated");
  shell.refuses("lutra run p.lasm --key keys/server.key in.ct n=1 a=1 -o out.ct", "secret input");
  shell.refuses("lutra run p.lasm --key keys/server.key in.ct n=1 --stats in.ct -o out.ct", "already uses");
  shell.refuses("lutra decrypt --key '" LUTRA_SOURCE_DIR "/tests/files/fixtures/1/secret.key' out.ct",
                "different key");
  CHECK(shell.read("keys/secret.key") == secret);
  CHECK((shell.read("out.ct") == result));
}

TEST_CASE("bench times an instruction") {
  const Shell shell;
  check_has(shell.ok("lutra bench and8 --json --threads 2"),
            "{\"name\":\"and8\",\"backend\":\"lhe\",\"threads\":2,\"ms\":");
  shell.refuses("lutra bench and9", "unknown benchmark");
}

TEST_CASE("a run survives Ctrl-C and kill -9") {
  const Shell shell;
  furnish(shell);
  shell.write("long.lasm", kLong);
  // Each signal is sent once the checkpoint shows that the run has come further than before.
  const std::string result = shell.ok(R"(
      lutra encrypt long.lasm --key keys/secret.key a=77 -o in.ct
      run=(lutra run long.lasm -O0 --key keys/server.key in.ct turns=50 -o out.ct --checkpoint saved)
      steps() { lutra inspect saved 2>/dev/null | sed -n 's/^steps: *//p'; }
      for signal in INT KILL; do
        before=$(steps)
        "${run[@]}" --checkpoint-seconds 0.05 &
        until now=$(steps); ((now > before)); do kill -0 $!; sleep 0.02; done
        kill -$signal $!
        wait $! || echo $?
        test ! -e out.ct
      done
      "${run[@]}"
      lutra decrypt --key keys/secret.key out.ct)");
  CHECK(result == "130\n137\n" + shell.ok("lutra sim long.lasm a=77 turns=50"));
  CHECK_FALSE(shell.has("saved"));
}

}  // namespace
}  // namespace lutra::test
