#include "tests/cli/shell.h"
#include "tests/trustees/support.h"

namespace lutra::test {
namespace {

/// A folder with the stored keys, release and parts, which open to 183.
struct WithFixtures : Shell {
  WithFixtures() { ok(fmt::format("cp '{}'* .", kTrusteeFixtures)); }

  /// Writes a copy with a right checksum, after `change(key, payload)`.
  template <class Change>
  void rewrite(const std::string& from, const std::string& to, const Change& change) const {
    files::Reader reader(path(from));
    files::KeyId key = reader.key();
    std::vector<uint8_t> payload = reader.read_bytes(reader.remaining());
    change(key, payload);
    files::Writer writer(path(to), reader.kind(), key, true);
    writer.write_bytes(payload);
    writer.commit();
  }

  /// `from_end` counts the payload's last byte as 1.
  void flip(const std::string& from, const std::string& to, size_t from_end, uint8_t bits) const {
    rewrite(from, to, [&](auto&, auto& payload) { payload[payload.size() - from_end] ^= bits; });
  }
};

TEST_CASE("stored keys give the stored parts again, and any two of those open the stored release") {
  const WithFixtures shell;
  for (const char* trustee : {"1", "2", "3"}) {
    CHECK(shell.ok(fmt::format(
              "lutra approve --key trustee-{0}.key result.release -o again\ncmp again {0}.part", trustee)) ==
          fmt::format("Trustee {} opens u8 x and any fault, in 1 record.\n", trustee));
  }
  for (const char* parts : {"1.part 2.part", "3.part 1.part", "2.part 3.part", "1.part 2.part 3.part"})
    CHECK(shell.ok(fmt::format("lutra combine result.release {}", parts)) == "x = 183\n");
  CHECK(shell.ok("lutra approve --key trustee-1.key result.release -o - | lutra combine result.release - "
                 "2.part --json") == "{\"x\": 183}\n");
  CHECK(
      shell.ok("printf 'who,x0\\nAda,1\\n' > t.csv\nlutra combine result.release [12].part --beside t.csv") ==
      "who,x0,x\nAda,1,183\n");
  check_has(shell.ok("lutra inspect result.release"), "quorum:           2\noutputs:          u8 x\n");
  check_has(shell.ok("lutra inspect trustee-2.key"), "trustee:          2\ntrustees:         3\n");
  check_has(shell.ok("lutra inspect 3.part"), "trustee:          3\n");
}

TEST_CASE("each wrong set of parts has its own message") {
  const WithFixtures shell;
  shell.ok("cp 1.part copy.part");
  shell.rewrite("2.part", "foreign.part", [](auto& key, auto&) { key[0] ^= 1; });
  shell.flip("result.release", "other.release", 8, 1);
  // A part ends with the last digit's two pieces, of two words each.
  shell.rewrite("2.part", "slip.part", [](auto&, auto& payload) {
    for (const size_t from_end : {8, 24}) payload[payload.size() - from_end] ^= 1;
  });
  shell.flip("2.part", "wild.part", 1, 0x40);
  shell.flip("2.part", "alone.part", 17, 0x40);

  const auto refuses = [&](const char* words, const char* cause) {
    shell.refuses(fmt::format("lutra combine {}", words), cause);
  };
  refuses("result.release", "too few parts: result.release needs those of 2 of its 3 trustees, and none");
  refuses("result.release 3.part", "and only that of trustee 3 is given");
  refuses("result.release 1.part copy.part", "trustee 1 is given twice, by 1.part and by copy.part");
  refuses("result.release 1.part foreign.part", "foreign.part: made under a different key");
  refuses("other.release 1.part 2.part", "1.part: this part is for another release than other.release");
  refuses("result.release 1.part slip.part 3.part",
          "contradict each other: slip.part (trustee 2) disagrees with 1.part (trustee 1) and 3.part "
          "(trustee 3)");
  refuses("result.release 1.part wild.part", "the parts contradict each other");
  refuses("result.release 1.part alone.part", "result.release: the parts do not open it");
  refuses("1.part 2.part", "this is a trustee's part, but a release is needed");
  refuses("result.release trustee-1.key 2.part", "this is a trustee's key, but a trustee's part is needed");
}

TEST_CASE("approve refuses a wrong key, and writes over neither its key nor its release") {
  const WithFixtures shell;
  shell.rewrite("trustee-1.key", "foreign.key", [](auto& key, auto&) { key[0] ^= 1; });
  shell.refuses("lutra approve --key foreign.key result.release -o part", "made under a different key");
  shell.refuses("lutra approve --key trustee-1.key result.release -o trustee-1.key >/dev/null",
                "is a trustee's key");
  shell.refuses("lutra approve --key trustee-1.key result.release -o result.release",
                "already uses that file");
  shell.refuses("lutra decrypt --key trustee-1.key result.release", "but a secret key is needed");
}

TEST_CASE("the readers of the trustees' files refuse what does not add up") {
  const WithFixtures shell;
  for (const std::string name : {"trustee-1.key", "result.release", "1.part"}) {
    shell.rewrite(name, "bad", [](auto&, auto& payload) { payload.pop_back(); });
    shell.refuses("lutra inspect bad", "claims more data than it holds");
    shell.rewrite(name, "bad", [](auto&, auto& payload) { payload.push_back(0); });
    shell.refuses("lutra inspect bad", "left over");
    if (name.ends_with("release")) continue;
    shell.rewrite(name, "bad", [](auto&, auto& payload) { payload[0] = 200; });
    shell.refuses("lutra inspect bad", "an impossible quorum");
    shell.rewrite(name, "bad", [](auto&, auto& payload) { payload[2] = 4; });
    shell.refuses("lutra inspect bad", "no such trustee");
  }
}

TEST_CASE("a dealer's folder has no secret key, and no key of an earlier set") {
  const Shell shell;
  shell.refuses("lutra keygen -o k --trustees 3", "--quorum", 2);
  shell.refuses("lutra keygen -o k --quorum 2", "--trustees", 2);
  shell.refuses("lutra keygen -o k --quorum 4 --trustees 3", "4 is more than the 3 trustees", 2);
  shell.refuses("lutra keygen -o k --trustees 3 --quorum 1", "from 2 to 9", 2);
  shell.refuses("lutra keygen -o k --trustees 10 --quorum 2", "from 2 to 9", 2);
  shell.ok("touch secret.key trustee-1.key trustee-7.key");
  shell.refuses("lutra keygen -o . --trustees 2 --quorum 2", "secret.key: already exists");
  CHECK(shell.ok("lutra keygen -o . --trustees 2 --quorum 2 --force\nls -A\nstat -c %a trustee-*") ==
        "public.key\nserver.key\ntrustee-1.key\ntrustee-2.key\n600\n600\n");
  CHECK(std::filesystem::file_size(shell.path("server.key")) < 400'000'000);
}

TEST_CASE("five of nine trustees open a folded tally" * doctest::test_suite("full")) {
  const Shell shell;
  shell.write("sum.lasm", ".state u8 sum\n.input u8 x\nld r0, sum\nld r1, x\nadd r0, r0, r1\nst sum, r0");
  CHECK(shell.ok(R"(
      lutra keygen -o . --trustees 9 --quorum 5
      lutra encrypt sum.lasm --key public.key --partial sum=100 -o sum.ct
      printf 'x\n1\n20\n' | lutra encrypt sum.lasm --key public.key --partial --inputs - -o x.ct
      lutra run sum.lasm --key server.key --fold sum.ct x.ct -o sum.ct
      lutra run sum.lasm --key server.key --fold sum.ct x.ct -o sum.ct
      lutra release --key server.key sum.ct -o sum.release
      for t in 2 3 5 8 9; do lutra approve --key trustee-$t.key sum.release -o $t.part >&2; done
      lutra combine sum.release *.part)") == "sum = 142\n");
  shell.refuses("lutra combine sum.release [2358].part", "only those of trustees 2, 3, 5, 8 are given");
}

}  // namespace
}  // namespace lutra::test
