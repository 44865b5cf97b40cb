// Gadget products and blind rotation, put together from the stages in the other files.

/// Which halves of the spectra one core computes.
struct Halves {
  size_t first = 0;
  size_t count = 2;
};

/// The stages of a batch of products with one matrix, over this thread's scratch.
class Product {
 public:
  Product(const Shape& shape, size_t batch, Halves halves = {}, unsigned first_input = 0)
      : shape_(shape),
        twiddles_(twiddles_for(shape.degree, kLanes)),
        batch_(batch),
        halves_(halves),
        first_input_(first_input),
        digits_(shape.digits() - shape.row_of(first_input, 0)),
        gap_(shape.degree + kSpectrumPadding),
        out_offset_(shape.outputs <= 3 ? 0 : digits_ * gap_),
        member_gap_(std::max(digits_ * gap_, out_offset_ + shape.outputs * gap_)),
        spectra_(kernel_scratch(batch * (member_gap_ + sizeof(Binomials) / sizeof(double)) + shape.degree)) {
    ahead_.next = reinterpret_cast<const char*>(spectra_);
  }

  /// Starts to fetch this core's share of a matrix, paced to end with its multiplication.
  void aim(const double* matrix, bool from_last_multiplication) {
    const size_t vectors = shape_.degree / 4 / kLanes;  // in a half
    const size_t per_polynomial =
        vectors + halves_.count * vectors * (std::countr_zero(shape_.degree / 4) / 2) / 4;
    const size_t ticks = (digits_ + (from_last_multiplication ? shape_.outputs : 0)) * per_polynomial +
                         halves_.count * vectors * (shape_.is_unrolled() ? 3 : 1) * (digits_ / 2);
    const size_t column = shape_.rows() * shape_.degree * sizeof(double);
    ahead_.next = reinterpret_cast<const char*>(matrix) + halves_.first * column / 2;
    ahead_.gap = halves_.count == 2 ? column * shape_.outputs / 3 : column;
    const size_t bytes = ahead_.gap * halves_.count / 2;
    // The processor's own prefetcher runs ahead of this one and covers the last sixteenth.
    ahead_.pace = std::min(kMaxPace, 1 + bytes * 15 / 16 / (ticks * batch_));
  }

  /// Splits one member's inputs into digits.
  void take_inputs(size_t member, const double* in) {
    for (unsigned input = first_input_; input < shape_.inputs; ++input) {
      take_input(member, input, in + input * shape_.degree);
    }
  }

  /// Splits `zero` - X^turn * `one`, for one member.
  void take_difference(size_t member, const double* zero, const double* one, unsigned turn) {
    for (unsigned input = 0; input < shape_.inputs; ++input) {
      add_rotated(shape_.degree, 1, zero + input * shape_.degree, -1, one + input * shape_.degree, turn,
                  spare());
      take_input(member, input, spare());
    }
  }

  /// Splits what one step of a rotation multiplies: the accumulator, times 1 - X^turn unless unrolled.
  void take_step(const Rotation& rotation, unsigned step) {
    for (size_t member = 0; member < batch_; ++member) {
      const double* accumulator = rotation.accumulators + member * shape_.inputs * shape_.degree;
      const uint32_t* turns = rotation.turns + member * rotation.bits + shape_.step_bits * step;
      if (shape_.is_unrolled()) {
        binomials()[member][0].set(twiddles_, turns[0]);
        binomials()[member][1].set(twiddles_, turns[1]);
        binomials()[member][2].set(twiddles_, shape_.step_bits == 3 ? turns[2] : turns[0] + turns[1]);
        take_inputs(member, accumulator);
      } else {
        take_difference(member, accumulator, accumulator, turns[0]);
      }
    }
  }

  /// Transforms and multiplies one half of the digits, into `out` if that is given.
  void multiply_half(const double* matrix, size_t half, double* out = nullptr) {
    for (size_t member = 0; member < batch_; ++member) {
      double* points = spectra_ + member * member_gap_ + half * shape_.degree / 2;
      for (size_t digit = 0; digit < digits_; ++digit) {
        transform_half<Direction::Forward>(twiddles_, half, points + digit * gap_, ahead_);
      }
    }
    const Operands on = {.matrix = matrix + shape_.row_of(first_input_, 0) * kComplexWords,
                         .matrix_rows = shape_.rows(),
                         .column_gap = size_t{shape_.rows()} * shape_.degree,
                         .digits = digits_,
                         .spectrum_gap = gap_,
                         .out_gap = out ? shape_.degree : gap_};
    const Members members = {spectra_, out ? out : output(0, 0), batch_, member_gap_, binomials()};
    auto* kernel = shape_.is_unrolled() ? multiply_all<true> : multiply_all<false>;
    kernel(on, twiddles_, members, shape_.outputs, half * shape_.degree / 2, (half + 1) * shape_.degree / 2,
           ahead_);
  }

  /// The outputs of the whole batch, which are numbered through.
  size_t outputs() const { return batch_ * shape_.outputs; }

  /// Returns that half of the output, short of the outer layer.
  const double* invert(size_t index, size_t half) {
    transform_half<Direction::Inverse>(twiddles_, half, output(index, half), ahead_);
    return output(index, half);
  }

  /// All of the inputs' product but the inverse of its second half.
  void multiply(const double* matrix) {
    multiply_half(matrix, 0);
    for (size_t index = 0; index < outputs(); ++index) invert(index, 0);
    multiply_half(matrix, 1);
  }

  /// `out` = `base` + `sign` * what `multiply` began.
  void add_outputs(const double* base, double sign, double* out) {
    for (size_t index = 0, at = 0; index < outputs(); ++index, at += shape_.degree) {
      join_add(shape_.degree, output(index, 0), invert(index, 1), sign, base + at, out + at, ahead_);
    }
  }

  /// Adds an output of which the other core computed the half that is `received`.
  void add_shared_output(size_t index, const double* received, double sign, double* polynomial) {
    const bool is_first = halves_.first == 0;
    join_add(shape_.degree, is_first ? output(index, 0) : received, is_first ? received : output(index, 1),
             sign, polynomial, polynomial, ahead_);
  }

  double* output(size_t index, size_t half) const {
    return spectra_ + index / shape_.outputs * member_gap_ + out_offset_ + index % shape_.outputs * gap_ +
           half * shape_.degree / 2;
  }

 private:
  /// Asking for more than memory can deliver stalls the butterflies' own loads.
  static constexpr size_t kMaxPace = std::min<size_t>(64, 11 * kLanes);

  double* spare() const { return spectra_ + batch_ * member_gap_; }
  Binomials* binomials() const { return reinterpret_cast<Binomials*>(spare() + shape_.degree); }

  void take_input(size_t member, unsigned input, const double* polynomial) {
    const Gadget gadget = shape_.gadget_of(input);
    double* out = spectra_ + member * member_gap_ + shape_.row_of(input - first_input_, 0) * gap_;
    auto* kernel = halves_.count == 2 ? split_digits<0, true> : split_digits<0, false>;
    if (gadget.levels == 2) kernel = halves_.count == 2 ? split_digits<2, true> : split_digits<2, false>;
    kernel(shape_.degree, gadget, polynomial, halves_.first, out, gap_, ahead_);
  }

  Shape shape_;
  const Twiddles& twiddles_;
  size_t batch_;
  Halves halves_;
  unsigned first_input_;
  size_t digits_;
  size_t gap_;
  size_t out_offset_;  ///< Outputs overwrite the digits when they are all made at once.
  size_t member_gap_;
  double* spectra_;
  Prefetcher ahead_;
};

/// Fetching a matrix that is still in L2 would only push the digits out of L1.
inline void aim_unless_repeated(Product& product, const double* matrix) {
  thread_local const double* previous = nullptr;
  if (std::exchange(previous, matrix) != matrix) product.aim(matrix, false);
}

inline void product_add(const Shape& shape, const double* matrix, const double* in, unsigned first_input,
                        double sign, double* out) {
  Product product(shape, 1, {}, first_input);
  aim_unless_repeated(product, matrix);
  product.take_inputs(0, in);
  product.multiply(matrix);
  product.add_outputs(out, sign, out);
}

inline void product_spectra(const Shape& shape, const double* matrix, const double* in, double* spectra) {
  Product product(shape, 1);
  aim_unless_repeated(product, matrix);
  product.take_inputs(0, in);
  for (size_t half = 0; half < 2; ++half) product.multiply_half(matrix, half, spectra);
}

inline void cmux(const Shape& shape, const double* ggsw, const double* zero, const double* one, unsigned turn,
                 double* out) {
  Product product(shape, 1);
  aim_unless_repeated(product, ggsw);
  product.take_difference(0, zero, one, turn);
  product.multiply(ggsw);
  product.add_outputs(zero, -1, out);
}

/// A step adds X^turn - 1 times the product, and one that is not unrolled has multiplied by the opposite.
inline double sign_of(const Rotation& rotation) { return rotation.shape.is_unrolled() ? 1 : -1; }

inline void rotate_steps(const Rotation& rotation, Steps steps) {
  Product product(rotation.shape, rotation.batch);
  const double* matrix = rotation.key + steps.first * rotation.shape.words();
  product.aim(matrix, false);
  for (unsigned step = steps.first; step < steps.last; ++step) {
    product.take_step(rotation, step);
    product.multiply(matrix);
    matrix += rotation.shape.words();
    product.aim(matrix, true);
    product.add_outputs(rotation.accumulators, sign_of(rotation), rotation.accumulators);
  }
}

inline unsigned rotate_half(const Rotation& rotation, Steps steps, const Half& half) {
  Product product(rotation.shape, rotation.batch, {half.index, 1});
  const size_t words = rotation.shape.degree / 2;
  const double* matrix = rotation.key + steps.first * rotation.shape.words();
  product.aim(matrix, false);
  for (unsigned step = steps.first; step < steps.last; ++step) {
    product.take_step(rotation, step);
    product.multiply_half(matrix, half.index);
    matrix += rotation.shape.words();
    product.aim(matrix, true);
    // Odd and even steps use different slots, since the other core may still be reading the last one.
    double* sent = half.exchange + (step % 2 * 2 + half.index) * product.outputs() * words;
    const double* received = half.exchange + (step % 2 * 2 + 1 - half.index) * product.outputs() * words;
    for (size_t index = 0; index < product.outputs(); ++index) {
      std::copy_n(product.invert(index, half.index), words, sent + index * words);
    }
    if (!half.meet(step)) return step;
    for (size_t index = 0; index < product.outputs(); ++index) {
      product.add_shared_output(index, received + index * words, sign_of(rotation),
                                rotation.accumulators + 2 * index * words);
    }
  }
  return steps.last;
}
