// Times each stage at one of the paper's parameter sets, as its Tables 4 and 9 do, and checks the results.
// It uses every core that it may: run it under `taskset -c 0` for one.

#include <fmt/format.h>

#include <chrono>
#include <ctime>
#include <random>

#include "bench/laurent/baseline.h"
#include "runtime/laurent/noise.h"

namespace lutra::runtime::laurent {
namespace {

constexpr std::array kStageNames = {"linear transform",      "digit extraction", "powers", "table",
                                    "slots to coefficients", "switch back"};

/// Prints the time since its last line.
class Laps {
 public:
  void print(std::string_view name, std::string_view note = "") {
    const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - wall_;
    const double processor = static_cast<double>(std::clock() - processor_) / CLOCKS_PER_SEC;
    fmt::print("{:<22} {:8.3f} s wall {:8.3f} s CPU  {}\n", name, wall.count(), processor, note);
    *this = {};
  }

 private:
  std::chrono::steady_clock::time_point wall_ = std::chrono::steady_clock::now();
  std::clock_t processor_ = std::clock();
};

std::string noise_note(const Client& client, const Ciphertext* x) {
  if (x == nullptr) return "";
  return fmt::format("{:2} primes left, noise 2^{:.1f} under a bound of 2^{:.1f}", x->primes,
                     std::log2(client.measured_noise(*x)), std::log2(x->noise));
}

bool time_bootstrap(const Client& client, std::span<const Lwe> inputs, const Residues& messages) {
  const Parameters& parameters = client.key().ring.parameters();
  std::mt19937 random(1);
  std::vector<Residues> tables(2, Residues(parameters.prime));
  for (Residues& table : tables) std::ranges::generate(table, [&] { return random() % parameters.prime; });
  Laps laps;
  const auto results = bootstrap(client.key(), inputs, tables, [&](Stage stage, const Ciphertext* x) {
    laps.print(kStageNames.at(static_cast<size_t>(stage)), noise_note(client, x));
  });
  size_t wrong = 0;
  double squares = 0;
  for (size_t t = 0; t < tables.size(); ++t) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      const double error = client.error(results[t][i], tables[t][messages[i]]);
      wrong += std::abs(error) >= 0.5 / parameters.prime ? 1 : 0;
      squares += error * error;
    }
  }
  const size_t count = tables.size() * inputs.size();
  fmt::print("{} of {} results wrong; variance 2^{:.2f}, model 2^{:.2f}\n", wrong, count,
             std::log2(squares / static_cast<double>(count)), std::log2(output_variance(parameters)));
  return wrong == 0;
}

bool time_baseline(const Client& client, std::span<const Lwe> inputs) {
  const Baseline baseline(client, client.key().slots.row_length());
  Laps laps;
  const Ciphertext slow = baseline.transform(inputs);
  laps.print("baby-step giant-step", noise_note(client, &slow));
  const Ciphertext quick = laurent_transform(client.key(), inputs);
  laps.print("Laurent", noise_note(client, &quick));
  const bool agree = client.decrypt(slow) == client.decrypt(quick);
  fmt::print("the transforms {}\n", agree ? "agree" : "differ");
  return agree;
}

bool run_set(unsigned set, bool baseline) {
  const Parameters parameters = paper_parameters(set);
  fmt::print("set {}: {}^{}, N = {}, log2 QP = {:.0f}, {}\n", set, parameters.prime, parameters.exponent,
             parameters.degree, log2_key_modulus(parameters),
             meets_security_line(parameters) ? "128-bit" : "NOT SECURE");
  Laps laps;
  Client client(parameters);
  laps.print("make and load keys");
  const unsigned count = client.key().slots.count;
  Residues messages;
  std::vector<Lwe> inputs;
  for (unsigned i = 0; i < count; ++i) {
    messages.push_back(i * (parameters.prime - 1) / (count - 1));
    inputs.push_back(client.encrypt(static_cast<double>(messages.back()) / parameters.prime));
  }
  return baseline ? time_baseline(client, inputs) : time_bootstrap(client, inputs, messages);
}

}  // namespace
}  // namespace lutra::runtime::laurent

int main(int count, char** arguments) {
  const std::string_view set = count > 1 ? arguments[1] : "";
  const bool baseline = count == 3 && std::string_view(arguments[2]) == "--baseline";
  if ((set != "1" && set != "2" && set != "3") || count != (baseline ? 3 : 2)) {
    std::fputs("usage: bench_laurent 1|2|3 [--baseline]\n", stderr);
    return 2;
  }
  try {
    return lutra::runtime::laurent::run_set(set[0] - '0', baseline) ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
