// Vectors of complex numbers, and the radix-4 butterfly.

/// In memory: a vector of real parts, then a vector of imaginary parts.
struct Complex {
  Vector re, im;
};
inline constexpr size_t kComplexWords = 2 * kLanes;

HWY_INLINE Complex load_complex(const double* from) { return {load_once(from), load_once(from + kLanes)}; }
HWY_INLINE Complex splat_complex(const double* from) { return {splat(from[0]), splat(from[1])}; }

HWY_INLINE void store(const Complex& value, double* to) {
  store(value.re, to);
  store(value.im, to + kLanes);
}

HWY_INLINE Complex plus(const Complex& a, const Complex& b) { return {a.re + b.re, a.im + b.im}; }
HWY_INLINE Complex minus(const Complex& a, const Complex& b) { return {a.re - b.re, a.im - b.im}; }
HWY_INLINE Complex plus_i(const Complex& a, const Complex& b) { return {a.re - b.im, a.im + b.re}; }
HWY_INLINE Complex minus_i(const Complex& a, const Complex& b) { return {a.re + b.im, a.im - b.re}; }

HWY_INLINE Complex times(const Complex& a, const Complex& b) {
  return {neg_mul_add(a.im, b.im, a.re * b.re), mul_add(a.im, b.re, a.re * b.im)};
}

HWY_INLINE Complex times_conjugate(const Complex& a, const Complex& b) {
  return {mul_add(a.im, b.im, a.re * b.re), neg_mul_add(a.re, b.im, a.im * b.re)};
}

/// a * b + c
HWY_INLINE Complex times_plus(const Complex& a, const Complex& b, const Complex& c) {
  return {neg_mul_add(a.im, b.im, mul_add(a.re, b.re, c.re)), mul_add(a.im, b.re, mul_add(a.re, b.im, c.im))};
}

/// The four inputs or outputs of a butterfly.
struct Quad {
  Complex x0, x1, x2, x3;
};

HWY_INLINE Quad load_quad(const double* from, size_t gap) {
  return {load_complex(from), load_complex(from + gap), load_complex(from + 2 * gap),
          load_complex(from + 3 * gap)};
}

HWY_INLINE void store(const Quad& quad, double* to, size_t gap) {
  store(quad.x0, to);
  store(quad.x1, to + gap);
  store(quad.x2, to + 2 * gap);
  store(quad.x3, to + 3 * gap);
}

/// A block's twiddle, its square and its cube.
struct Powers {
  Complex w1, w2, w3;
};

HWY_INLINE Powers splat_powers(const double* from) {
  return {splat_complex(from), splat_complex(from + 2), splat_complex(from + 4)};
}

HWY_INLINE Powers load_powers(const double* from) {
  return {load_complex(from), load_complex(from + kComplexWords), load_complex(from + 2 * kComplexWords)};
}

enum class Direction : uint8_t { Forward, Inverse };

/// Forward, output q is the sum of x_j (w i^q)^j. The inverse undoes that, times 4.
template <Direction kDirection>
HWY_INLINE Quad butterfly(const Quad& in, const Powers& w) {
  if constexpr (kDirection == Direction::Forward) {
    const Complex y1 = times(in.x1, w.w1), y2 = times(in.x2, w.w2), y3 = times(in.x3, w.w3);
    const Complex even_sum = plus(in.x0, y2), even_gap = minus(in.x0, y2);
    const Complex odd_sum = plus(y1, y3), odd_gap = minus(y1, y3);
    return {plus(even_sum, odd_sum), plus_i(even_gap, odd_gap), minus(even_sum, odd_sum),
            minus_i(even_gap, odd_gap)};
  } else {
    const Complex even_sum = plus(in.x0, in.x2), even_gap = minus(in.x0, in.x2);
    const Complex odd_sum = plus(in.x1, in.x3), odd_gap = minus(in.x1, in.x3);
    return {plus(even_sum, odd_sum), times_conjugate(minus_i(even_gap, odd_gap), w.w1),
            times_conjugate(minus(even_sum, odd_sum), w.w2),
            times_conjugate(plus_i(even_gap, odd_gap), w.w3)};
  }
}

template <size_t kBit>
HWY_INLINE void exchange_lanes(Complex& a, Complex& b) {
  exchange<kBit>(a.re, b.re);
  exchange<kBit>(a.im, b.im);
}

/// Moves the lane bit `kBit` into the low bit of the quad's index, that into the high bit, and the high bit
/// into the lanes; or back.
template <Direction kDirection, size_t kBit>
HWY_INLINE Quad shift_lane_bit(Quad quad) {
  if constexpr (kDirection == Direction::Forward) {
    exchange_lanes<kBit>(quad.x0, quad.x2);
    exchange_lanes<kBit>(quad.x1, quad.x3);
  } else {
    exchange_lanes<kBit>(quad.x0, quad.x1);
    exchange_lanes<kBit>(quad.x2, quad.x3);
  }
  return {quad.x0, quad.x2, quad.x1, quad.x3};
}

/// Transposes every four lanes of a quad.
HWY_INLINE Quad transpose(Quad quad) {
  if constexpr (kLanes >= 4) {
    exchange_lanes<1>(quad.x0, quad.x1);
    exchange_lanes<1>(quad.x2, quad.x3);
    exchange_lanes<2>(quad.x0, quad.x2);
    exchange_lanes<2>(quad.x1, quad.x3);
  }
  return quad;
}
