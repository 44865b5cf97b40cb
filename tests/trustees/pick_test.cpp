#include "api/records/record_file.h"
#include "tests/api/support.h"
#include "tests/cli/shell.h"

namespace lutra::test {
namespace {

constexpr std::string_view kPayment = R"(
    .state u8 payer
    .state u8 payee
    ld  r0, payer
    ld  r1, payee
    sub r0, r0, 10
    add r1, r1, 10
    st  payer, r0
    st  payee, r1)";

TEST_CASE("run picks and renames the values of a file") {
  const Shell shell;
  shell.write("pay.lasm", kPayment);
  keys().save(shell.folder());
  const std::string run = "lutra run pay.lasm --key server.key ";
  const std::string show = "\nlutra decrypt --key secret.key --json ";
  shell.ok(
      "lutra encrypt pay.lasm --key public.key payer=100 payee=50 -o in.ct\ncp in.ct a:b=c.ct\n"
      "lutra encrypt pay.lasm --key public.key --partial payee=1 -o third.ct");
  CHECK(shell.ok(run + "a:b=c.ct -o one.ct" + show + "one.ct") == "{\"payer\": 90, \"payee\": 60}\n");
  CHECK(shell.ok(run + "one.ct:payer=payee third.ct -o two.ct" + show + "two.ct") ==
        "{\"payer\": 50, \"payee\": 11}\n");
  CHECK(shell.ok(run + "one.ct:payer=payee,payee=payer -o one.ct" + show + "one.ct") ==
        "{\"payer\": 50, \"payee\": 100}\n");
  check_has(shell.ok("lutra cost pay.lasm one.ct:payer a:b=c.ct:payee --json"), "blind_rotations");

  const auto refuses = [&](const char* files, const char* cause) {
    shell.refuses(fmt::format("lutra cost pay.lasm {}", files), cause);
  };
  refuses("one.ct third.ct", "payee is given twice");
  refuses("one.ct:payer=owner", "one.ct: it has no value named 'owner'; it has payer, payee");
  refuses("one.ct:buyer=payee", "one.ct: buyer is picked, but is not a secret input");
  refuses("one.ct:payer,payer=payee", "payer is picked twice");
  refuses("'one.ct:payer[0]=payee'", "'payer[0]' is not a name");
  refuses("one.ct:payer,", "expected NAME or NEW=OLD");
  refuses("one.ct:payer=", "expected NAME or NEW=OLD");
  refuses("none.ct:payer=payee", "none.ct: cannot read");
  shell.refuses("lutra release --key server.key one.ct -o out", "this key was made without trustees");
}

TEST_CASE("a pick takes whole structures, may use a value twice, and keeps the fault") {
  const Program first =
      Program::assemble(".state u8 x\n.state u8 low.bid[2]\n.state u8 low.who\nld r0, x\nassert r0");
  const Program second =
      Program::assemble(".state u8 a\n.state u8 b\n.state u8 top.bid[2]\n.state u8 top.who");
  const Values values = values_of({"low.bid=3,4", "low.who=5"}).add_records(2, [](uint64_t record) {
    return Record{{"x", record == 0 ? "9" : "0"}};
  });
  const Ciphertext result = evaluated(first, {encrypted(first, values)});
  const Ciphertext picked = result.pick({{"low", "top"}, {"x", "a"}, {"x", "b"}});
  std::vector<Outcome> outcomes;
  machine().decrypt(keys().secret_key, evaluated(second, {picked}),
                    [&](const Outcome& each) { outcomes.push_back(each); });
  REQUIRE(outcomes.size() == 2);
  CHECK(to_string(outcomes[0]) == "a = 9\nb = 9\ntop.bid = 3, 4\ntop.who = 5\n");
  CHECK(outcomes[1].fault.value().line == 5);

  CHECK(decrypted(picked.pick({{"top.who", "who"}})) == "{\"who\": 5}\n{\"fault\": 5}\n");
  CHECK_THROWS_AS(picked.to_bytes(), FileError);
  // A checkpoint must not go on with the values in other roles.
  CHECK(picked.file().digest() != result.file().digest());
  CHECK(result.pick({{"x", "a"}}).file().digest() != result.pick({{"low.who", "a"}}).file().digest());
}

}  // namespace
}  // namespace lutra::test
