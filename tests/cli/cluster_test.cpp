#include "tests/cli/furnish.h"

namespace lutra::test {
namespace {

/// Local ranks that talk through shared memory, also as root and on fewer cores than ranks.
constexpr std::string_view kMpirun =
    "export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1\n"
    "mpirun=(timeout 600 mpirun --oversubscribe --bind-to none --mca pml ob1 --mca btl self,vader"
    " --mca btl_vader_single_copy_mechanism none)\n";

bool lacks_mpi() { return !std::filesystem::exists(LUTRA_COMMAND_DIR "/lutra_mpi.so"); }

std::string with_mpirun(std::string_view script) { return fmt::format("{}{}", kMpirun, script); }

/// The sample's rule, written again.
std::string expected_scores(const std::string& csv) {
  std::istringstream rows(csv.substr(csv.find('\n') + 1));
  std::string scores = "score,refer\n";
  for (std::string name; std::getline(rows >> std::ws, name, ',');) {
    int age = 0, systolic = 0, smoker = 0;
    double glucose = 0;
    char comma = 0;
    rows >> age >> comma >> systolic >> comma >> smoker >> comma >> glucose;
    int score = 2 * smoker + (glucose >= 7 ? 3 : 0);
    for (const int step : {40, 50, 60, 70}) score += age >= step;
    for (const int step : {130, 140, 160}) score += systolic >= step;
    scores += fmt::format("{},{:d}\n", score, score >= 7);
  }
  return scores;
}

/// Makes in.ct, and returns its scores.
std::string encrypt_patients(const Shell& shell, int count) {
  link_keys_and_samples(shell);
  shell.ok(
      fmt::format("programs/make-patients {} > in.csv\n"
                  "lutra encrypt programs/patient_risk.lasm --key keys/public.key --inputs in.csv -o in.ct",
                  count));
  return expected_scores(shell.read("in.csv"));
}

TEST_CASE("the sample scores 1,000 patients in the clear, and a few encrypted") {
  const Shell shell;
  link_keys_and_samples(shell);
  shell.ok("programs/make-patients > all.csv; head -n 6 all.csv > few.csv");
  CHECK(shell.ok("wc -l < all.csv") == "1001\n");
  CHECK((shell.ok("lutra sim programs/patient_risk.lasm --inputs all.csv --csv") ==
         expected_scores(shell.read("all.csv"))));
  CHECK(shell.ok("lutra try programs/patient_risk.lasm --inputs few.csv --csv") ==
        expected_scores(shell.read("few.csv")));
}

TEST_CASE("under a launcher, a command with no MPI module says so") {
  const Shell shell;
  shell.ok("cp \"$(command -v lutra)\" .");
  shell.refuses("OMPI_COMM_WORLD_SIZE=2 ./lutra run p.lasm --key k in.ct -o out.ct", "install Open MPI");
  shell.refuses("OMPI_COMM_WORLD_SIZE=2 LUTRA_MPI=0 ./lutra run p.lasm --key k in.ct -o out.ct", "p.lasm");
}

TEST_CASE("ranks write one result, in order" * doctest::skip(lacks_mpi())) {
  const Shell shell;
  const std::string scores = encrypt_patients(shell, 11);
  CHECK(shell.ok(with_mpirun(R"(
      "${mpirun[@]}" -n 3 lutra run programs/patient_risk.lasm --key keys/server.key in.ct -o out.ct --stats stats
      lutra decrypt --key keys/secret.key out.ct --csv)")) == scores);
  check_has(shell.read("stats"), "\"records\":11");
}

TEST_CASE("a run whose rank is killed finishes with another number of ranks" * doctest::skip(lacks_mpi())) {
  const Shell shell;
  const std::string scores = encrypt_patients(shell, 160);
  CHECK(shell.ok(with_mpirun(R"sh(
      run=(lutra run programs/patient_risk.lasm --key keys/server.key in.ct -o out.ct --checkpoint saved)
      finished() { lutra inspect saved --json 2>/dev/null | sed 's/.*"finished_records":\([0-9]*\).*/\1/'; }
      "${mpirun[@]}" -n 2 bash -c 'echo $$ > rank$OMPI_COMM_WORLD_RANK; exec "$@"' - "${run[@]}" --checkpoint-seconds 0.02 &
      until now=$(finished); ((now > 0)); do kill -0 $!; sleep 0.01; done
      kill -KILL "$(cat rank1)"
      wait $! || echo killed
      test ! -e out.ct
      "${mpirun[@]}" -n 3 "${run[@]}" 2> log
      lutra decrypt --key keys/secret.key out.ct --csv)sh")) == "killed\n" + scores);
  check_has(shell.read("log"), "resuming");
  CHECK_FALSE(shell.has("saved"));
}

TEST_CASE("every rank's snapshot is saved on a stop, and one process finishes them all" *
          doctest::skip(lacks_mpi()) * doctest::test_suite("full")) {
  const Shell shell;
  link_keys_and_samples(shell);
  shell.write("long.lasm", kLong);
  shell.write("in.csv", "a\n77\n5\n");
  const std::string result = shell.ok(with_mpirun(R"sh(
      lutra encrypt long.lasm --key keys/secret.key --inputs in.csv -o in.ct
      run=(lutra run long.lasm -O0 --key keys/server.key in.ct turns=40 -o out.ct --checkpoint saved)
      steps() { lutra inspect saved 2>/dev/null | sed -n 's/^steps: *//p'; }
      "${mpirun[@]}" -n 2 bash -c 'echo $$ > rank$OMPI_COMM_WORLD_RANK; exec "$@"' - "${run[@]}" --checkpoint-seconds 0.05 &
      until now=$(steps); ((now > 170)); do kill -0 $!; sleep 0.02; done
      kill -TERM "$(cat rank1)"
      wait $! || echo $?
      "${run[@]}"
      lutra decrypt --key keys/secret.key out.ct)sh"));
  CHECK(result == "130\n" + shell.ok("lutra sim long.lasm --inputs in.csv turns=40"));
}

TEST_CASE("ranks that fail give one message" * doctest::skip(lacks_mpi()) * doctest::test_suite("full")) {
  const Shell shell;
  encrypt_patients(shell, 4);
  shell.ok("lutra encrypt programs/patient_risk.lasm --key keys/public.key --inputs in.csv -o other.ct");
  const auto ranks = [](std::string_view first, std::string_view second) {
    constexpr std::string_view kRank =
        "-n 1 lutra run programs/patient_risk.lasm --key keys/server.key -o out.ct";
    return with_mpirun(fmt::format("\"${{mpirun[@]}}\" {0} {1} : {0} {2}", kRank, first, second));
  };
  shell.refuses(ranks("in.ct", "other.ct"), "rank 1 has a run with different input files");
  shell.refuses(ranks("in.ct", "absent.ct"), "rank 1: absent.ct");
  CHECK(shell.ok(ranks("absent.ct", "absent.ct") + " 2>&1 | grep -c absent.ct") == "1\n");
}

}  // namespace
}  // namespace lutra::test
