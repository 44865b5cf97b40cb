// The runtime's operations at the default parameters. LUTRA_SIMD picks the target.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <numeric>

#include "runtime/lhe/refresh.h"

namespace lutra::runtime::lhe {
namespace {

struct Setting {
  SecretKey secret = SecretKey::generate();
  ServerKey server = ServerKey::generate(secret);
  Bundle input = Bundle::encrypt(secret, std::vector<uint8_t>(kPageBytes, 0x9c));
  const PreparedKeys& keys = server.get<PreparedKeys>();
};

const Setting& setting() {
  static const Setting made;
  return made;
}

/// One thread's ciphertexts: leaves that hold a page, and selectors of its bits.
struct Operands {
  Buffer<Leaf> leaves{128};
  Buffer<Selector> selectors;
  std::vector<Refresh> batch;

  explicit Operands(size_t selector_count) : selectors(selector_count) {
    for (Leaf& leaf : leaves) setting().input.page(0, leaf);
    setting().server.lhe().expand(setting().input, 0, {selectors.data()});
    std::fill(selectors.begin() + 1, selectors.end(), selectors[0]);
    for (unsigned i = 0; i < selector_count / 2; ++i) {
      batch.push_back({{leaves.data(), nullptr, i}, &selectors[2 * i], &selectors[2 * i + 1]});
    }
  }
};

void transform(benchmark::State& state) {
  const auto degree = static_cast<unsigned>(state.range(0));
  Buffer<double> polynomial(degree), spectrum(degree);
  std::iota(polynomial.begin(), polynomial.end(), 0);
  while (state.KeepRunning()) kernels().forward(degree, polynomial.data(), spectrum.data());
  state.SetLabel(kernels().name);
}
BENCHMARK(transform)->Arg(1024)->Arg(2048)->Arg(16384)->Unit(benchmark::kMicrosecond);

/// The argument is how many selectors take turns: one stays in L2, 32 in L3, and 512 come from memory.
void cmux(benchmark::State& state) {
  Operands on(state.range(0));
  for (size_t i = 0; state.KeepRunning(); ++i) {
    setting().server.lhe().cmux(on.leaves[i % 2], on.selectors[i % on.selectors.size()], {&on.leaves[2]},
                                {&on.leaves[3], nullptr, 5});
  }
}
BENCHMARK(cmux)->Arg(1)->Arg(32)->Arg(512)->Unit(benchmark::kMicrosecond);

void cmux_of_public_terms(benchmark::State& state) {
  Operands on(1);
  const Plain zero{}, one{3};
  while (state.KeepRunning()) {
    setting().server.lhe().cmux(on.leaves[0], on.selectors[0], {nullptr, &zero}, {nullptr, &one});
  }
}
BENCHMARK(cmux_of_public_terms)->Unit(benchmark::kMicrosecond);

void trace(benchmark::State& state) {
  Operands on(1);
  while (state.KeepRunning()) setting().server.lhe().trace(on.leaves[0], {&on.leaves[1]}, 1);
}
BENCHMARK(trace)->Unit(benchmark::kMicrosecond);

void expand_byte(benchmark::State& state) {
  Operands on(8);
  std::array<Selector*, 8> bits;
  std::iota(bits.begin(), bits.end(), on.selectors.data());
  while (state.KeepRunning()) setting().server.lhe().expand(setting().input, 21, bits);
}
BENCHMARK(expand_byte)->Unit(benchmark::kMicrosecond);

void key_switch(benchmark::State& state) {
  Operands on(1);
  std::vector<uint32_t> out(default_parameters().small_dimension + 1);
  while (state.KeepRunning())
    setting().keys.key_switch.apply(on.leaves[0].coefficients.data(), out.data(), 1);
}
BENCHMARK(key_switch)->Unit(benchmark::kMicrosecond);

/// The traces and scheme switches of one refresh.
void selectors_from_rotation(benchmark::State& state) {
  Operands on(2);
  while (state.KeepRunning()) fill_selectors(setting().keys, on.leaves[0], on.batch[0], 0, kSelectorLevels);
}
BENCHMARK(selectors_from_rotation)->Unit(benchmark::kMicrosecond);

/// The argument is the batch. With two threads each has its own, and the time shown is half of what one
/// takes.
void refresh(benchmark::State& state) {
  Operands on(2 * state.range(0));
  while (state.KeepRunning()) setting().server.lhe().refresh(on.batch);
}
BENCHMARK(refresh)->DenseRange(1, 4)->ThreadRange(1, 2)->UseRealTime()->Unit(benchmark::kMillisecond);

void refresh_on_two_cores(benchmark::State& state) {
  Operands on(2 * state.range(0));
  while (state.KeepRunning()) setting().server.lhe().refresh_on_two_cores(on.batch);
}
BENCHMARK(refresh_on_two_cores)->DenseRange(1, 4)->UseRealTime()->Unit(benchmark::kMillisecond);

/// `gain` is the median ratio of a refresh's time under the binary small key to that under the default one.
/// They take turns, so that both meet the same load. The arguments are the batch and the cores that share it.
void gain_of_block_key(benchmark::State& state) {
  static const ServerKey kBinary = ServerKey::generate(SecretKey::generate(binary_key_parameters()));
  Operands on(2 * state.range(0));
  const auto seconds_under = [&](const ServerKey& key) {
    const auto start = std::chrono::steady_clock::now();
    state.range(1) == 2 ? key.lhe().refresh_on_two_cores(on.batch) : key.lhe().refresh(on.batch);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  std::vector<double> gains;
  while (state.KeepRunning()) gains.push_back(seconds_under(kBinary) / seconds_under(setting().server));
  std::ranges::sort(gains);
  state.counters["gain"] = gains[gains.size() / 2];
}
BENCHMARK(gain_of_block_key)
    ->Args({1, 1})
    ->Args({4, 1})
    ->Args({1, 2})
    ->Iterations(101)
    ->Unit(benchmark::kMillisecond);

std::vector<uint8_t> server_key_file() {
  std::vector<uint8_t> bytes;
  files::Writer writer(bytes, files::Kind::ServerKey, setting().secret.id());
  ServerKey::write(setting().secret, writer);
  writer.commit();
  return bytes;
}

void make_server_key(benchmark::State& state) {
  setting();
  while (state.KeepRunning()) state.counters["bytes"] = static_cast<double>(server_key_file().size());
}
BENCHMARK(make_server_key)->UseRealTime()->Unit(benchmark::kMillisecond);

/// From a file's bytes in memory, with the checksum.
void load_server_key(benchmark::State& state) {
  const auto contents = std::make_shared<const files::Contents>(server_key_file(), "server.key");
  while (state.KeepRunning()) {
    files::Reader reader(contents);
    benchmark::DoNotOptimize(ServerKey::read(reader));
  }
}
BENCHMARK(load_server_key)->UseRealTime()->Unit(benchmark::kMillisecond);

template <bool kPublic>
void encrypt_64_kib(benchmark::State& state) {
  const PublicKey public_key = PublicKey::generate(setting().secret);
  const std::vector<uint8_t> bytes(65536, 1);
  while (state.KeepRunning()) {
    benchmark::DoNotOptimize(kPublic ? Bundle::encrypt(public_key, bytes)
                                     : Bundle::encrypt(setting().secret, bytes));
  }
}
BENCHMARK(encrypt_64_kib<false>)->Name("encrypt_64_kib/secret")->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK(encrypt_64_kib<true>)->Name("encrypt_64_kib/public")->UseRealTime()->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace lutra::runtime::lhe
