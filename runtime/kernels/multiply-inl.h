// The middle of a gadget product: digit spectra times a matrix, point by point.
// A matrix is ordered [output][vector of points][row], so that each output is one linear stream.

/// The doubles of a spectrum that are multiplied in one go: one quad.
inline constexpr size_t kQuadWords = 4 * kComplexWords;

/// Added to the distance between spectra, to keep their equal points out of one L1 set.
inline constexpr size_t kSpectrumPadding = 40;

inline void set_entry(const Shape& shape, unsigned row, unsigned output, const double* spectrum, double scale,
                      double* matrix) {
  const size_t rows = shape.rows();
  double* column = matrix + output * rows * shape.degree + row * kComplexWords;
  for (size_t at = 0; at < shape.degree; at += kComplexWords) {
    const Complex x = load_complex(spectrum + at);
    store(Complex{x.re * splat(scale), x.im * splat(scale)}, column + at * rows);
  }
}

/// Where the operands of a multiplication lie. All distances are in doubles.
struct Operands {
  const double* matrix;  ///< At the first row and output in use.
  size_t matrix_rows;
  size_t column_gap;
  size_t digits;  ///< How many rows are in use.
  size_t spectrum_gap;
  size_t out_gap;
};

/// Up to three outputs, which with a digit and a matrix entry fill the registers.
struct Columns {
  Complex c0, c1, c2;
};

/// One vector of points. A `kDigits` of 0 takes the count from the operands.
template <size_t kColumns, size_t kDigits>
HWY_INLINE Columns dot(const Operands& on, const double* digits, const double* entries, Prefetcher& ahead) {
  const Complex first = load_complex(digits);
  Columns sum = {times(first, load_complex(entries)), first, first};
  if constexpr (kColumns > 1) sum.c1 = times(first, load_complex(entries + on.column_gap));
  if constexpr (kColumns > 2) sum.c2 = times(first, load_complex(entries + 2 * on.column_gap));
  const size_t count = kDigits != 0 ? kDigits : on.digits;
#pragma GCC unroll 9
  for (size_t row = 1; row < count; ++row) {
    const Complex x = load_complex(digits + row * on.spectrum_gap);
    const double* entry = entries + row * kComplexWords;
    sum.c0 = times_plus(x, load_complex(entry), sum.c0);
    if constexpr (kColumns > 1) sum.c1 = times_plus(x, load_complex(entry + on.column_gap), sum.c1);
    if constexpr (kColumns > 2) sum.c2 = times_plus(x, load_complex(entry + 2 * on.column_gap), sum.c2);
    if (row % 2 == 1) ahead.tick();
  }
  return sum;
}

template <size_t kColumns>
HWY_INLINE void store_columns(const Columns& sum, double* to, size_t gap) {
  store(sum.c0, to);
  if constexpr (kColumns > 1) store(sum.c1, to + gap);
  if constexpr (kColumns > 2) store(sum.c2, to + 2 * gap);
}

/// X^turn - 1 at the points of a spectrum, for a multiple of 4. It is the same throughout a block of four
/// points, and the angles of the blocks in a quad differ by fixed amounts: one root times one fixed vector.
class Binomial {
 public:
  HWY_INLINE void set(const Twiddles& twiddles, uint32_t turn) {
    power_ = turn / 4;
    for (size_t lane = 0; lane < kLanes; ++lane) {
      const double* root = root_of(twiddles, twiddles.fourth_powers[lane] - twiddles.fourth_powers[0]);
      lanes_[lane] = root[0];
      lanes_[kLanes + lane] = root[1];
    }
  }

  /// Moves to the quad at `word`.
  HWY_INLINE void seek(const Twiddles& twiddles, size_t word) {
    const Complex root = splat_complex(root_of(twiddles, twiddles.fourth_powers[word / 8]));
    store(times_plus(root, load_complex(lanes_.data()), {splat(-1), splat(0)}), value_.data());
  }

  HWY_INLINE Complex value() const { return load_complex(value_.data()); }

 private:
  HWY_INLINE const double* root_of(const Twiddles& twiddles, uint32_t angle) const {
    return &twiddles.roots[2 * (angle * power_ & (2 * twiddles.degree - 1))];
  }

  alignas(64) std::array<double, kComplexWords> lanes_;
  std::array<double, kComplexWords> value_;
  uint32_t power_;
};

/// The factors of the three matrices of an unrolled step.
using Binomials = std::array<Binomial, 3>;

/// Stops the compiler from keeping loaded values for later, which would spill the sums instead.
HWY_INLINE void forget_memory() { asm volatile("" ::: "memory"); }

/// The sum over the three matrices of factor * digits * matrix, on one vector of points.
template <size_t kColumns, size_t kDigits>
HWY_INLINE void multiply_unrolled(const Operands& on, const Binomials& factors, const double* digits,
                                  const double* entries, double* out, Prefetcher& ahead) {
  alignas(64) std::array<double, 3 * kComplexWords> total;
  if constexpr (kColumns < 3) total.fill(0);  // the unused columns are still read
#pragma GCC unroll 3
  for (size_t term = 0; term < 3; ++term) {
    forget_memory();
    const Columns x = dot<kColumns, kDigits>(on, digits, entries + term * on.digits * kComplexWords, ahead);
    const Complex f = factors[term].value();
    const Columns sum = term == 0 ? Columns{times(x.c0, f), times(x.c1, f), times(x.c2, f)}
                                  : Columns{times_plus(x.c0, f, load_complex(&total[0])),
                                            times_plus(x.c1, f, load_complex(&total[kComplexWords])),
                                            times_plus(x.c2, f, load_complex(&total[2 * kComplexWords]))};
    if (term < 2) store_columns<kColumns>(sum, total.data(), kComplexWords);
    if (term == 2) store_columns<kColumns>(sum, out, on.out_gap);
  }
}

/// The spectra of the members of a batch, which lie `gap` doubles apart.
struct Members {
  const double* digits;
  double* out;  ///< May be `digits`, if all the outputs are made at once.
  size_t count;
  size_t gap;
  Binomials* binomials;  ///< Null unless the step is unrolled.
};

/// Multiplies the words [from, to) of each member. One quad of the matrix stays in L1 for the whole batch.
template <size_t kColumns, size_t kDigits, bool kUnrolled>
HWY_NOINLINE void multiply(Operands on, const Twiddles& twiddles, Members members, size_t from, size_t to,
                           Prefetcher& shared) {
  Prefetcher ahead = shared;
  if constexpr (kDigits != 0) {  // as constants, these fold into the addresses
    on.digits = kDigits;
    on.matrix_rows = (kUnrolled ? 3 : 1) * kDigits;
    on.column_gap = on.matrix_rows * kTunedDegree;
    on.spectrum_gap = on.out_gap = kTunedDegree + kSpectrumPadding;
  }
  for (size_t word = from; word < to; word += kQuadWords) {
    for (size_t member = 0; member < members.count; ++member) {
      const double* digits = members.digits + member * members.gap;
      double* out = members.out + member * members.gap;
      if constexpr (kUnrolled) {
        for (Binomial& binomial : members.binomials[member]) binomial.seek(twiddles, word);
      }
      for (size_t at = word; at < word + kQuadWords; at += kComplexWords) {
        const double* entries = on.matrix + at * on.matrix_rows;
        if constexpr (kUnrolled) {
          multiply_unrolled<kColumns, kDigits>(on, members.binomials[member], digits + at, entries, out + at,
                                               ahead);
        } else {
          store_columns<kColumns>(dot<kColumns, kDigits>(on, digits + at, entries, ahead), out + at,
                                  on.out_gap);
        }
      }
    }
  }
  shared = ahead;
}

/// Takes the outputs three at a time.
template <bool kUnrolled>
void multiply_all(Operands on, const Twiddles& twiddles, Members members, size_t outputs, size_t from,
                  size_t to, Prefetcher& ahead) {
  for (size_t done = 0; done < outputs; done += 3) {
    auto* kernel = multiply<3, 0, kUnrolled>;
    if constexpr (kTunedDegree != 0) {
      const bool tuned = twiddles.degree == kTunedDegree && on.out_gap == on.spectrum_gap &&
                         on.matrix_rows == (kUnrolled ? 3 : 1) * on.digits;
      if (tuned && on.digits == 6) kernel = multiply<3, 6, kUnrolled>;
      if (tuned && on.digits == 10 && !kUnrolled) kernel = multiply<3, 10, false>;
    }
    if (outputs - done == 2) kernel = multiply<2, 0, kUnrolled>;
    if (outputs - done == 1) kernel = multiply<1, 0, kUnrolled>;
    kernel(on, twiddles, members, from, to, ahead);
    on.matrix += 3 * on.column_gap;
    members.out += 3 * on.out_gap;
  }
}
