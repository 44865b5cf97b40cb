// The transform. Its first layer splits a polynomial into two halves that never meet again until the last
// layer of the inverse. A half of the spectra of a product fits the L1 cache, and can go to another core.

/// Pulls a matrix towards the cache, a little with every butterfly. It follows three streams, which one core
/// reads from memory faster than one.
struct Prefetcher {
  const char* next = nullptr;
  size_t gap = 0;   ///< Bytes between the streams.
  size_t pace = 0;  ///< Bytes to a tick.

  HWY_INLINE void tick() {
    __builtin_prefetch(next);
    __builtin_prefetch(next + gap);
    __builtin_prefetch(next + 2 * gap);
    next += pace;
  }
};

struct NoPrefetcher {
  HWY_INLINE void tick() {}
};

/// One pass over a half: `blocks` blocks of 4 `stride` points each.
template <Direction kDirection, class Ahead>
HWY_INLINE void radix4_pass(const double* powers, size_t blocks, size_t stride, double* points,
                            Ahead& ahead) {
  for (size_t block = 0; block < blocks; ++block, points += 8 * stride) {
    const Powers w = splat_powers(powers + 6 * block);
    for (size_t at = 0; at < 2 * stride; at += kComplexWords) {
      store(butterfly<kDirection>(load_quad(points + at, 2 * stride), w), points + at, 2 * stride);
      ahead.tick();
    }
  }
}

template <Direction kDirection>
HWY_INLINE void radix2_pass(const double* twiddle, size_t stride, double* points) {
  const Complex w = splat_complex(twiddle);
  for (double* low = points; low < points + 2 * stride; low += kComplexWords) {
    const Complex x = load_complex(low);
    Complex y = load_complex(low + 2 * stride);
    if constexpr (kDirection == Direction::Forward) y = times(y, w);
    store(plus(x, y), low);
    store(kDirection == Direction::Forward ? minus(x, y) : times_conjugate(minus(x, y), w), low + 2 * stride);
  }
}

/// The pass over blocks of 16 points, when a quad holds two of them.
template <Direction kDirection, class Ahead>
HWY_INLINE void sixteens_pass(const double* powers, size_t count, double* points, Ahead& ahead) {
  for (size_t quad = 0; quad < count / (4 * kLanes); ++quad) {
    double* at = points + quad * 4 * kComplexWords;
    Quad x = load_quad(at, kComplexWords);
    if constexpr (kDirection == Direction::Forward) x = shift_lane_bit<kDirection, kLanes / 2>(x);
    x = butterfly<kDirection>(x, load_powers(powers + quad * 3 * kComplexWords));
    if constexpr (kDirection == Direction::Inverse) x = shift_lane_bit<kDirection, kLanes / 2>(x);
    store(x, at, kComplexWords);
    ahead.tick();
  }
}

/// Gives each lane of a quad one block of four points, or takes that back.
template <Direction kDirection>
HWY_INLINE Quad blocks_to_lanes(const Quad& quad) {
  if constexpr (kLanes == 2) return shift_lane_bit<kDirection, 1>(quad);
  return transpose(quad);
}

/// The pass over blocks of 4 points. Spectra stay with one block to a lane.
template <Direction kDirection, class Ahead>
HWY_INLINE void fours_pass(const double* powers, size_t count, double* points, Ahead& ahead) {
  for (size_t quad = 0; quad < count / (4 * kLanes); ++quad) {
    double* at = points + quad * 4 * kComplexWords;
    Quad x = load_quad(at, kComplexWords);
    if constexpr (kDirection == Direction::Forward) x = blocks_to_lanes<kDirection>(x);
    x = butterfly<kDirection>(x, load_powers(powers + quad * 3 * kComplexWords));
    if constexpr (kDirection == Direction::Inverse) x = blocks_to_lanes<kDirection>(x);
    store(x, at, kComplexWords);
    ahead.tick();
  }
}

/// The pass over the blocks of `size` points in a half of `count`.
template <Direction kDirection, class Ahead>
HWY_INLINE void pass(const Twiddles& twiddles, size_t half, size_t count, size_t size, double* points,
                     Ahead& ahead) {
  const size_t blocks = count / size;
  if (size == 4) {
    fours_pass<kDirection>(twiddles.fours.data() + half * count * 3 / 2, count, points, ahead);
    return;
  }
  if constexpr (kLanes == 8) {
    if (size == 16) {
      sixteens_pass<kDirection>(twiddles.sixteens.data() + half * count * 3 / 2, count, points, ahead);
      return;
    }
  }
  radix4_pass<kDirection>(twiddles.of_block.data() + 6 * (2 + half) * blocks, blocks, size / 4, points,
                          ahead);
}

/// The degree whose loop bounds and strides are compiled in, on the targets where speed matters.
inline constexpr size_t kTunedDegree = kLanes >= 4 || !HWY_ARCH_X86 ? 1024 : 0;

/// Every layer but the first, on one half of a spectrum, which starts at `points`.
template <Direction kDirection, class Ahead>
HWY_NOINLINE void transform_half(const Twiddles& twiddles, size_t half, double* points, Ahead& shared) {
  constexpr bool kForward = kDirection == Direction::Forward;
  Ahead ahead = shared;  // a copy can stay in registers
  if (kTunedDegree != 0 && twiddles.degree == kTunedDegree) {
#pragma GCC unroll 4
    for (size_t layer = 0; layer < 4; ++layer) {
      pass<kDirection>(twiddles, half, 256, kForward ? 256 >> 2 * layer : 4 << 2 * layer, points, ahead);
    }
  } else {
    const size_t count = twiddles.degree / 4;
    const size_t bits = std::countr_zero(count);
    const double* odd_layer = twiddles.of_block.data() + 6 * (2 + half);
    if (kForward && bits % 2 == 1) radix2_pass<kDirection>(odd_layer, count / 2, points);
    for (size_t layer = 0; layer < bits / 2; ++layer) {
      const size_t size = size_t{4} << 2 * (kForward ? bits / 2 - 1 - layer : layer);
      pass<kDirection>(twiddles, half, count, size, points, ahead);
    }
    if (!kForward && bits % 2 == 1) radix2_pass<kDirection>(odd_layer, count / 2, points);
  }
  shared = ahead;
}

/// The coefficients j, j + N/4, j + N/2 and j + 3N/4, which make one point of each half.
struct Quarters {
  Vector q0, q1, q2, q3;
};

HWY_INLINE Quarters load_quarters(const double* from, size_t quarter) {
  return {load(from), load(from + quarter), load(from + 2 * quarter), load(from + 3 * quarter)};
}

HWY_INLINE void store(const Quarters& x, double* to, size_t quarter) {
  store(x.q0, to);
  store(x.q1, to + quarter);
  store(x.q2, to + 2 * quarter);
  store(x.q3, to + 3 * quarter);
}

/// The outer layer's twiddle is (1 + i) times this.
HWY_INLINE Vector outer_twiddle(size_t half) {
  return splat(half == 0 ? std::numbers::sqrt2 / 2 : -std::numbers::sqrt2 / 2);
}

HWY_INLINE Complex split(const Quarters& x, Vector twiddle) {
  return {mul_add(twiddle, x.q1 - x.q3, x.q0), mul_add(twiddle, x.q1 + x.q3, x.q2)};
}

HWY_INLINE Quarters join(const Complex& first, const Complex& second) {
  const Complex sum = plus(first, second), gap = minus(first, second);
  return {sum.re, (gap.re + gap.im) * outer_twiddle(0), sum.im, (gap.im - gap.re) * outer_twiddle(0)};
}

inline void forward(unsigned degree, const double* polynomial, double* spectrum) {
  const Twiddles& twiddles = twiddles_for(degree, kLanes);
  NoPrefetcher none;
  for (size_t half = 0; half < 2; ++half) {
    double* points = spectrum + half * degree / 2;
    for (size_t j = 0; j < degree / 4; j += kLanes) {
      store(split(load_quarters(polynomial + j, degree / 4), outer_twiddle(half)), points + 2 * j);
    }
    transform_half<Direction::Forward>(twiddles, half, points, none);
  }
}

inline void inverse(unsigned degree, double* spectrum, double* polynomial) {
  const Twiddles& twiddles = twiddles_for(degree, kLanes);
  NoPrefetcher none;
  double* second = spectrum + degree / 2;
  transform_half<Direction::Inverse>(twiddles, 0, spectrum, none);
  transform_half<Direction::Inverse>(twiddles, 1, second, none);
  for (size_t j = 0; j < degree / 4; j += kLanes) {
    store(join(load_complex(spectrum + 2 * j), load_complex(second + 2 * j)), polynomial + j, degree / 4);
  }
}

inline void multiply_add(unsigned degree, const double* left, const double* right, double* sum) {
  for (size_t at = 0; at < degree; at += kComplexWords) {
    store(times_plus(load_complex(left + at), load_complex(right + at), load_complex(sum + at)), sum + at);
  }
}
