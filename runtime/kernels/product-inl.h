// Gadget products and blind rotation, put together from the stages in the other files.

/// The stages of a batch of products with one matrix, over this thread's scratch.
class Product {
 public:
  Product(const Shape& shape, size_t batch, unsigned first_input = 0)
      : shape_(shape),
        twiddles_(twiddles_for(shape.degree, kLanes)),
        batch_(batch),
        first_input_(first_input),
        digits_(shape.digits() - shape.row_of(first_input, 0)),
        gap_(shape.degree + kSpectrumPadding),
        out_offset_(shape.outputs <= 3 ? 0 : digits_ * gap_),
        member_gap_(std::max(digits_ * gap_, out_offset_ + shape.outputs * gap_)),
        spectra_(kernel_scratch(batch * (member_gap_ + kBinomialWords) + shape.degree)) {}

  /// Starts to fetch the share of a matrix that `halves` halves read, paced to end with their multiplication.
  void aim(const double* matrix, size_t first_half, size_t halves, bool with_inverse) {
    const size_t vectors = shape_.degree / 4 / kLanes;  // in a half
    const size_t transform = vectors * (std::countr_zero(shape_.degree / 4) / 2) / 4;
    size_t ticks = digits_ * (vectors + halves * transform);
    ticks += halves * vectors * (shape_.paired ? 3 : 1) * (digits_ / 2);
    if (with_inverse) ticks += shape_.outputs * (vectors + halves * transform);
    const size_t column = shape_.rows() * shape_.degree * sizeof(double);
    ahead_.next = reinterpret_cast<const char*>(matrix) + first_half * column / 2;
    ahead_.gap = halves == 2 ? column * shape_.outputs / 3 : column;
    const size_t bytes = halves == 2 ? ahead_.gap : column / 2;
    ahead_.pace = std::min<size_t>(64, 1 + bytes * 9 / 8 / (ticks * batch_));
  }

  /// Splits one input of a member into digits.
  template <bool kBothHalves>
  void split_input(size_t member, unsigned input, const double* polynomial, size_t half = 0) {
    const Gadget gadget = shape_.gadget_of(input);
    double* out = spectra_ + member * member_gap_ + shape_.row_of(input - first_input_, 0) * gap_;
    auto* kernel = gadget.levels == 2 ? split_digits<2, kBothHalves> : split_digits<0, kBothHalves>;
    kernel(shape_.degree, gadget, polynomial, half, out, gap_, ahead_);
  }

  void split_inputs(const double* in) {
    for (unsigned input = first_input_; input < shape_.inputs; ++input) {
      split_input<true>(0, input, in + input * shape_.degree);
    }
  }

  /// Splits what one step of a rotation multiplies: the accumulator, times 1 - X^turn unless that is done
  /// on the spectra.
  template <bool kBothHalves>
  void split_step(const Rotation& rotation, unsigned step, size_t half = 0) {
    const size_t degree = shape_.degree;
    for (size_t member = 0; member < batch_; ++member) {
      const uint32_t* turns = rotation.turns + member * rotation.bits + (shape_.paired ? 2 * step : step);
      if (shape_.paired) {
        binomials()[member][0].set(twiddles_, turns[0]);
        binomials()[member][1].set(twiddles_, turns[1]);
        binomials()[member][2].set(twiddles_, turns[0] + turns[1]);
      }
      for (unsigned input = 0; input < shape_.inputs; ++input) {
        const double* polynomial = rotation.accumulators + (member * shape_.inputs + input) * degree;
        if (!shape_.paired) {
          add_rotated(degree, 1, polynomial, -1, polynomial, turns[0], spare());
          polynomial = spare();
        }
        split_input<kBothHalves>(member, input, polynomial, half);
      }
    }
  }

  /// Transforms one half of the digits and multiplies it, into `out` if that is given.
  void multiply_half(const double* matrix, size_t half, double* out = nullptr) {
    const size_t from = half * shape_.degree / 2;
    for (size_t member = 0; member < batch_; ++member) {
      for (size_t digit = 0; digit < digits_; ++digit) {
        transform_half<Direction::Forward>(twiddles_, half,
                                           spectra_ + member * member_gap_ + digit * gap_ + from, ahead_);
      }
    }
    const Operands on = {.matrix = matrix + shape_.row_of(first_input_, 0) * kComplexWords,
                         .matrix_rows = shape_.rows(),
                         .column_gap = size_t{shape_.rows()} * shape_.degree,
                         .digits = digits_,
                         .spectrum_gap = gap_,
                         .out_gap = out ? shape_.degree : gap_};
    const Members members = {spectra_, out ? out : output(0, 0, 0), batch_, member_gap_, binomials()};
    auto* kernel = shape_.paired ? multiply_all<true> : multiply_all<false>;
    kernel(on, twiddles_, members, shape_.outputs, from, from + shape_.degree / 2, ahead_);
  }

  void invert_half(size_t half) {
    for (size_t member = 0; member < batch_; ++member) {
      for (size_t index = 0; index < shape_.outputs; ++index) {
        transform_half<Direction::Inverse>(twiddles_, half, output(member, index, half), ahead_);
      }
    }
  }

  void add_outputs(double sign, double* out) {
    for (size_t member = 0; member < batch_; ++member) {
      for (size_t index = 0; index < shape_.outputs; ++index, out += shape_.degree) {
        join_add(shape_.degree, output(member, index, 0), output(member, index, 1), sign, out, ahead_);
      }
    }
  }

  double* output(size_t member, size_t index, size_t half) const {
    return spectra_ + member * member_gap_ + out_offset_ + index * gap_ + half * shape_.degree / 2;
  }

 private:
  /// Keeps the same point of different spectra out of one L1 set.
  static constexpr size_t kSpectrumPadding = 40;
  static constexpr size_t kBinomialWords = 64;
  static_assert(sizeof(Binomials) <= kBinomialWords * sizeof(double));

  double* spare() const { return spectra_ + batch_ * member_gap_; }
  Binomials* binomials() const { return reinterpret_cast<Binomials*>(spare() + shape_.degree); }

  Shape shape_;
  const Twiddles& twiddles_;
  size_t batch_;
  unsigned first_input_;
  size_t digits_;
  size_t gap_;
  size_t out_offset_;  ///< Outputs overwrite the digits when they are all made at once.
  size_t member_gap_;
  double* spectra_;
  Prefetcher ahead_;
};

inline void product_add(const Shape& shape, const double* matrix, const double* in, unsigned first_input,
                        double sign, double* out) {
  Product product(shape, 1, first_input);
  product.aim(matrix, 0, 2, false);
  product.split_inputs(in);
  for (size_t half = 0; half < 2; ++half) {
    product.multiply_half(matrix, half);
    product.invert_half(half);
  }
  product.add_outputs(sign, out);
}

inline void product_spectra(const Shape& shape, const double* matrix, const double* in, double* spectra) {
  Product product(shape, 1);
  product.aim(matrix, 0, 2, false);
  product.split_inputs(in);
  for (size_t half = 0; half < 2; ++half) product.multiply_half(matrix, half, spectra);
}

/// An unpaired step multiplies (1 - X^turn) times the accumulator, which is one pass to make.
inline double sign_of(const Rotation& rotation) { return rotation.shape.paired ? 1 : -1; }

inline void blind_rotate(const Rotation& rotation) {
  Product product(rotation.shape, rotation.batch);
  const double* matrix = rotation.key;
  product.aim(matrix, 0, 2, true);
  for (unsigned step = 0; step < rotation.steps(); ++step) {
    product.split_step<true>(rotation, step);
    product.multiply_half(matrix, 0);
    product.invert_half(0);
    product.multiply_half(matrix, 1);
    matrix += rotation.shape.words();
    product.aim(matrix, 0, 2, true);
    product.invert_half(1);
    product.add_outputs(sign_of(rotation), rotation.accumulators);
  }
}

inline void rotate_half(const Rotation& rotation, unsigned step, unsigned half, double* out) {
  const Shape& shape = rotation.shape;
  const double* matrix = rotation.key + step * shape.words();
  Product product(shape, 1);
  product.aim(matrix, half, 1, false);
  product.split_step<false>(rotation, step, half);
  product.multiply_half(matrix, half);
  product.invert_half(half);
  for (size_t index = 0; index < shape.outputs; ++index) {
    std::copy_n(product.output(0, index, half), shape.degree / 2, out + index * shape.degree / 2);
  }
}

inline void join_halves(const Rotation& rotation, const double* first, const double* second) {
  const size_t degree = rotation.shape.degree;
  Prefetcher idle = {.next = reinterpret_cast<const char*>(first)};
  for (size_t at = 0; at < rotation.shape.outputs * degree; at += degree) {
    join_add(degree, first + at / 2, second + at / 2, sign_of(rotation), rotation.accumulators + at, idle);
  }
}
