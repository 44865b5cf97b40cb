// The paper's traces (pre-processing, split FFT, Algorithm 7) against the halving trace, on the same kernels.

#include <fmt/core.h>

#include <bit>
#include <cmath>

#include "bench/toolkit/benches.h"
#include "bench/toolkit/measure.h"
#include "runtime/core/torus.h"

namespace lutra::runtime::toolkit {
namespace {

constexpr Ring kPlainRing = {1, kPaperDegree};
constexpr Ring kWideRing = {2, kPaperDegree};
constexpr double kWideSigma = 0x1p-62;

struct SplitGadget {
  Gadget gadget;
  unsigned low_bits = 0;  ///< Of the key's words, multiplied apart from the rest; 0 for a plain FFT.
};

/// A GLWE key switch, with the split FFT of the paper's section 3.2.
class SplitSwitch {
 public:
  SplitSwitch(std::span<const int8_t> from, const GlweKey& to, double sigma, SplitGadget split)
      : ring_(to.ring()),
        low_bits_(split.low_bits),
        shape_{kPaperDegree, static_cast<unsigned>(from.size() / kPaperDegree),
               ring_.polynomials() * (low_bits_ > 0 ? 2 : 1), split.gadget, split.gadget},
        matrix_(shape_.words()),
        spectra_((shape_.outputs + 2) * kPaperDegree) {
    Sampler sampler;
    std::vector<uint64_t> words(ring_.words());
    const auto masks = std::span(words).first(ring_.dimension());
    const auto body = std::span(words).last(kPaperDegree);
    for (unsigned row = 0; row < shape_.rows(); ++row) {
      for (uint64_t& mask : masks) mask = sampler.uniform();
      const int8_t* message = &from[row / split.gadget.levels * kPaperDegree];
      const uint64_t weight = split.gadget.weight(row % split.gadget.levels);
      for (size_t j = 0; j < kPaperDegree; ++j) body[j] = -message[j] * weight;
      to.encrypt(masks, body, sigma, sampler);
      store_row(row, words);
    }
  }

  /// `sum` += `in` under the other key.
  void add(const double* in, double* sum) {
    double* body = sum + ring_.dimension();
    kernels().add_rotated(kPaperDegree, 1, body, 1, in + shape_.inputs * kPaperDegree, 0, body);
    if (low_bits_ == 0) return kernels().product_add(shape_, matrix_.data(), in, 0, 1, sum);
    kernels().product_spectra(shape_, matrix_.data(), in, spectra_.data());
    double* high = &spectra_[shape_.outputs * kPaperDegree];
    double* low = high + kPaperDegree;
    // The high part's product is a multiple of its last bit, so rounding makes it exact.
    const double shift = std::ldexp(0x1.8p52, static_cast<int>(low_bits_) - 64);
    for (size_t at = 0; at < ring_.words(); at += kPaperDegree) {
      kernels().inverse(kPaperDegree, &spectra_[at], high);
      kernels().inverse(kPaperDegree, &spectra_[ring_.words() + at], low);
      for (size_t j = 0; j < kPaperDegree; ++j) sum[at + j] += centred(high[j] + shift - shift) + low[j];
    }
  }

 private:
  void store_row(unsigned row, std::span<const uint64_t> words) {
    Buffer<double> parts(2 * words.size());
    const uint64_t unit = uint64_t{1} << low_bits_;
    for (size_t j = 0; j < words.size(); ++j) {
      const uint64_t high = (words[j] + unit / 2) & -unit;
      parts[j] = to_real(high);
      parts[words.size() + j] = to_real(words[j] - high);
    }
    set_row(shape_, row, parts.data(), spectra_.data(), matrix_.data());
  }

  Ring ring_;
  unsigned low_bits_;
  Shape shape_;
  Buffer<double> matrix_;
  Buffer<double> spectra_;
};

template <class T>
void substitute_all(unsigned power, std::span<const T> in, T* out) {
  for (size_t at = 0; at < in.size(); at += kPaperDegree) substitute(kPaperDegree, power, &in[at], out + at);
}

/// The paper's Algorithm 2 after its pre-processing.
class PreprocessedTrace {
 public:
  PreprocessedTrace(const GlweKey& key, double sigma, SplitGadget split) : image_(key.ring().words()) {
    std::vector<int8_t> image(key.coefficients().size());
    for (unsigned half = kPaperDegree; half > 1; half /= 2) {
      substitute_all(half + 1, key.coefficients(), image.data());
      stages_.emplace_back(image, key, sigma, split);
    }
  }

  void operator()(double* leaf) {
    // Switching the modulus to q / N and raising it again divides each reduced coefficient by N.
    const std::span words(leaf, image_.size());
    for (double& word : words) word = centred(word) / kPaperDegree;
    for (size_t stage = 0; stage < stages_.size(); ++stage) {
      substitute_all<double>((kPaperDegree >> stage) + 1, words, image_.data());
      stages_[stage].add(image_.data(), leaf);
    }
  }

 private:
  Buffer<double> image_;
  std::vector<SplitSwitch> stages_;
};

GlweKey binary_key(Ring ring) {
  Sampler sampler;
  return GlweKey::sample(ring, Distribution::Binary, sampler);
}

class TraceTrials {
 public:
  void halving(Gadget gadget) {
    files::Reader reader =
        stored([&](files::Writer& writer) { Automorphisms::write(writer, key_, sigma_, gadget); });
    const Automorphisms keys(reader, kPlainRing, gadget);
    report("Halving", gadget, [&](double* leaf) { keys.trace(leaf, 1, 1); });
  }

  void preprocessed(SplitGadget split) {
    PreprocessedTrace trace(key_, sigma_, split);
    report(split.low_bits > 0 ? "Pre-processing, split FFT" : "Pre-processing", split.gadget,
           std::ref(trace));
  }

  /// Algorithm 7, up to its scheme switch.
  void high_precision(SplitGadget up, SplitGadget split, SplitGadget down) {
    const GlweKey wide_key = binary_key(kWideRing);
    SplitSwitch widen(key_.coefficients(), wide_key, kWideSigma, up);
    PreprocessedTrace trace(wide_key, kWideSigma, split);
    SplitSwitch back(wide_key.coefficients(), key_, sigma_, down);
    Buffer<double> wide(kWideRing.words());
    report("Algorithm 7", split.gadget, [&](double* leaf) {
      std::ranges::fill(wide, 0.0);
      widen.add(leaf, wide.data());
      trace(wide.data());
      std::fill_n(leaf, kPlainRing.words(), 0.0);
      back.add(wide.data(), leaf);
    });
  }

 private:
  /// The message fills every coefficient, so a trace that kept or lost the wrong ones would show as noise.
  void report(std::string_view name, Gadget gadget, const std::function<void(double*)>& trace) const {
    constexpr unsigned kTrials = 64;
    const std::vector<double> message(kPaperDegree, 0.3);
    std::vector<double> constants;
    double others = 0;
    Buffer<double> leaf;
    while (constants.size() < kTrials) {
      leaf = encrypt_leaf(key_, sigma_, message);
      trace(leaf.data());
      const std::vector<double> phase = key_.phase(leaf);
      constants.push_back(phase[0] - message[0]);
      others += mean_square(std::span(phase).subspan(1)) / kTrials;
    }
    fmt::print("| {} | {} x {} | {:.2f} | {:.1f} | {:.1f} |\n", name, std::countr_zero(gadget.base),
               gadget.levels, median_ms(21, [&] { trace(leaf.data()); }), std::log2(mean_square(constants)),
               std::log2(others));
  }

  GlweKey key_ = binary_key(kPlainRing);
  double sigma_ = std::exp2(kPaperLog2Sigma);
};

}  // namespace

void print_traces() {
  fmt::print("| Trace | Gadget | ms | Constant coefficient | Others |\n");
  TraceTrials trials;
  trials.preprocessed({Gadget::bits(7, 7)});
  trials.preprocessed({Gadget::bits(7, 7), 35});
  trials.high_precision({Gadget::bits(15, 3), 42}, {Gadget::bits(12, 4), 40}, {Gadget::bits(13, 3), 40});
  trials.high_precision({Gadget::bits(15, 3), 42}, {Gadget::bits(9, 6), 37}, {Gadget::bits(10, 4), 38});
  for (const Gadget gadget : {Gadget::bits(13, 3), Gadget::bits(10, 4), Gadget::bits(7, 7)})
    trials.halving(gadget);
}

}  // namespace lutra::runtime::toolkit
