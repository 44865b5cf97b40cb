// The two ends of a gadget product: polynomials to digits, and spectra back onto polynomials.

HWY_INLINE Vector fraction(Vector x) { return x - nearest(x); }

HWY_INLINE Quarters fraction(const Quarters& x) {
  return {fraction(x.q0), fraction(x.q1), fraction(x.q2), fraction(x.q3)};
}

HWY_INLINE Quarters nearest(const Quarters& x) {
  return {nearest(x.q0), nearest(x.q1), nearest(x.q2), nearest(x.q3)};
}

/// The next digit of `scaled`, given the integer `above` that the digits so far round it to. Nothing is
/// carried, and ties go to even, so digits have mean zero; otherwise the error under a reused selector would
/// grow with the square of the depth.
HWY_INLINE Vector take_digit(Vector& scaled, Vector& above, Vector base) {
  const Vector before = above;
  scaled = scaled * base;
  above = nearest(scaled);
  return neg_mul_add(before, base, above);
}

/// The outer layer of the transform of each digit of a polynomial, for one half or for both. The levels go
/// `gap` doubles apart. A `kLevels` of 0 takes the count from the gadget.
template <size_t kLevels, bool kBothHalves>
HWY_NOINLINE void split_digits(size_t degree, Gadget gadget, const double* polynomial, size_t half,
                               double* out, size_t gap, Prefetcher& shared) {
  Prefetcher ahead = shared;
  const size_t levels = kLevels != 0 ? kLevels : gadget.levels;
  const Vector base = splat(gadget.base);
  const Vector twiddle = outer_twiddle(half);
  for (size_t j = 0; j < degree / 4; j += kLanes) {
    Quarters x = load_quarters(polynomial + j, degree / 4);
    Quarters above = nearest(x);
    double* to = out + half * degree / 2 + 2 * j;
#pragma GCC unroll 2
    for (size_t level = 0; level < levels; ++level, to += gap) {
      const Quarters digit = {take_digit(x.q0, above.q0, base), take_digit(x.q1, above.q1, base),
                              take_digit(x.q2, above.q2, base), take_digit(x.q3, above.q3, base)};
      store(split(digit, twiddle), to);
      if constexpr (kBothHalves) store(split(digit, outer_twiddle(1)), to + degree / 2);
      ahead.tick();
    }
  }
  shared = ahead;
}

/// `out` = `base` + `sign` * the outer layer of the inverse. Only the addend is reduced, so the sum grows by
/// at most 1/2, which costs a few of the spare bits.
HWY_NOINLINE void join_add(size_t degree, const double* first, const double* second, double sign,
                           const double* base, double* out, Prefetcher& shared) {
  Prefetcher ahead = shared;
  const Vector factor = splat(sign);
  for (size_t j = 0; j < degree / 4; j += kLanes) {
    const Quarters x = fraction(join(load_complex(first + 2 * j), load_complex(second + 2 * j)));
    const Quarters sum = load_quarters(base + j, degree / 4);
    store(Quarters{mul_add(x.q0, factor, sum.q0), mul_add(x.q1, factor, sum.q1),
                   mul_add(x.q2, factor, sum.q2), mul_add(x.q3, factor, sum.q3)},
          out + j, degree / 4);
    ahead.tick();
  }
  shared = ahead;
}

/// out = base + scale * in, at any alignment.
HWY_INLINE void add_scaled(size_t count, const double* base, double scale, const double* in, double* out) {
  const Vector factor = splat(scale);
  const size_t whole = count - count % kLanes;
  if (base != nullptr) {
    for (size_t j = 0; j < whole; j += kLanes) store(mul_add(factor, load(in + j), load(base + j)), out + j);
  } else {
    for (size_t j = 0; j < whole; j += kLanes) store(factor * load(in + j), out + j);
  }
  for (size_t j = whole; j < count; ++j) out[j] = (base != nullptr ? base[j] : 0) + scale * in[j];
}

inline void add_rotated(unsigned degree, unsigned count, const double* base, double scale, const double* in,
                        unsigned turn, double* out) {
  const size_t shift = turn % degree;
  const double sign = turn / degree % 2 == 0 ? scale : -scale;
  for (size_t at = 0; at < size_t{count} * degree; at += degree) {
    add_scaled(shift, base ? base + at : nullptr, -sign, in + at + degree - shift, out + at);
    add_scaled(degree - shift, base ? base + at + shift : nullptr, sign, in + at, out + at + shift);
  }
}
