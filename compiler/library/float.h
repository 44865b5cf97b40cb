// IEEE 754 arithmetic on the bits of a number of WIDTH bits, rounded to nearest. Under encryption a selection
// is nearly free and a carry is not, so each operation has one shift to align, one to normalise and one sum
// to round. NaNs come out as they do on the host.
#define BITS JOIN(uint, WIDTH, _t)
#define OWN(name) JOIN(name, _f, WIDTH)
#define PUBLIC(name) JOIN(__lutra_##name, _f, WIDTH)

#define SIGN ((BITS)1 << (WIDTH - 1))
#define HIDDEN ((BITS)1 << FRACTION_BITS)
#define INFINITE (SIGN - HIDDEN)
#define QUIET (HIDDEN >> 1)
#define TOP_EXPONENT ((int)(INFINITE >> FRACTION_BITS))
#define BIAS (TOP_EXPONENT / 2)
#define ONE ((BITS)BIAS << FRACTION_BITS)
#ifdef __x86_64__
#define INVALID (SIGN | INFINITE | QUIET)
#else
#define INVALID (INFINITE | QUIET)
#endif

static BITS OWN(magnitude)(BITS a) { return a & ~SIGN; }
static int OWN(field)(BITS a) { return a >> FRACTION_BITS & TOP_EXPONENT; }
static bool OWN(is_special)(BITS a) { return OWN(field)(a) == TOP_EXPONENT; }
static bool OWN(is_nan)(BITS a) { return OWN(magnitude)(a) > INFINITE; }
static bool OWN(is_zero)(BITS a) { return OWN(magnitude)(a) == 0; }
/// A finite number is its significand times 2^(exponent - BIAS - FRACTION_BITS).
static int OWN(exponent)(BITS a) { return OWN(field)(a) | (OWN(field)(a) == 0); }
static BITS OWN(significand)(BITS a) {
  return (a & (HIDDEN - 1)) | (BITS)(OWN(field)(a) != 0) << FRACTION_BITS;
}
/// How far a significand must go left for its first bit to be the hidden one.
static int OWN(slack)(BITS significand) { return __builtin_clzg(significand << (WIDTH - 1 - FRACTION_BITS)); }
static BITS OWN(either_nan)(BITS a, BITS b) { return (OWN(is_nan)(a) ? a : b) | QUIET; }

/// The last bit also says whether any that were lost was set.
static BITS OWN(shift_sticky)(BITS a, unsigned count) {
  return a >> count | ((a & ~(~(BITS)0 << count)) != 0);
}

/// `significand` has two more bits, the last of them sticky. Its hidden bit adds 1 to the exponent's field,
/// as does a carry out of rounding.
static BITS OWN(pack)(BITS sign, int exponent_less_one, BITS significand) {
  const BITS is_raised = significand >> 1 & (significand >> 2 | significand) & 1;
  const BITS sum = ((BITS)exponent_less_one << FRACTION_BITS) + (significand >> 2) + is_raised;
  return sign | (sum >= INFINITE ? INFINITE : sum);
}

/// Likewise for any exponent, and a significand whose first bit is the hidden one or the one above.
static BITS OWN(pack_any)(BITS sign, int exponent, BITS significand) {
  const int is_long = significand >> (FRACTION_BITS + 3) & 1;
  const int less_one = exponent + is_long - 1;
  const BITS aligned = OWN(shift_sticky)(significand, less_one < 0 ? 1 - exponent : is_long);
  return OWN(pack)(sign, less_one < 0 ? 0 : less_one > TOP_EXPONENT ? TOP_EXPONENT : less_one, aligned);
}

static BITS OWN(sum)(BITS a, BITS b, BITS flip) {
  const bool is_swapped = OWN(magnitude)(a) < OWN(magnitude)(b);
  const BITS large = is_swapped ? b ^ flip : a, small = is_swapped ? a : b ^ flip;
  const BITS is_difference = (a ^ b ^ flip) >> (WIDTH - 1);
  if (OWN(is_special)(large)) {
    if (OWN(is_nan)(large)) return OWN(either_nan)(a, b);
    return OWN(is_special)(small) & is_difference ? INVALID : large;
  }
  const int exponent = OWN(exponent)(large);
  const BITS aligned =
      OWN(shift_sticky)(OWN(significand)(small) << 3, (exponent - OWN(exponent)(small)) & TOP_EXPONENT);
  const BITS total = ((OWN(significand)(large) << 3) + (is_difference ? ~aligned : aligned) + is_difference) &
                     (32 * HIDDEN - 1);
  if (total == 0) return a & (b ^ flip) & SIGN;
  const int zeros = __builtin_clzg(total << (WIDTH - 5 - FRACTION_BITS));
  const int shift = zeros < exponent ? zeros : exponent;
  const BITS normal = total << shift & (32 * HIDDEN - 1);
  return OWN(pack)(large & SIGN, (exponent - shift) & TOP_EXPONENT, normal >> 2 | ((normal & 3) != 0));
}

BITS PUBLIC(add)(BITS a, BITS b) { return OWN(sum)(a, b, 0); }
BITS PUBLIC(subtract)(BITS a, BITS b) { return OWN(sum)(a, b, SIGN); }

/// The significand with its first bit at the hidden one, and the exponent that goes with it.
static BITS OWN(normalise)(BITS a, int* exponent) {
  const BITS significand = OWN(significand)(a);
  const int slack = OWN(slack)(significand);
  *exponent = OWN(exponent)(a) - slack;
  return (significand << slack & (HIDDEN - 1)) | HIDDEN;
}

BITS PUBLIC(multiply)(BITS a, BITS b) {
  const BITS sign = (a ^ b) & SIGN;
  const bool has_zero = OWN(is_zero)(a) | OWN(is_zero)(b);
  if (OWN(is_nan)(a) | OWN(is_nan)(b)) return OWN(either_nan)(a, b);
  if (OWN(is_special)(a) | OWN(is_special)(b)) return has_zero ? INVALID : sign | INFINITE;
  if (has_zero) return sign;
  int first, second;
#if WIDTH == 32
  const uint64_t product = (uint64_t)OWN(normalise)(a, &first) * OWN(normalise)(b, &second);
#else
  const unsigned __int128 product = (unsigned __int128)OWN(normalise)(a, &first) * OWN(normalise)(b, &second);
#endif
  const BITS kept = (BITS)(product >> (FRACTION_BITS - 2)) & (16 * HIDDEN - 1);
  return OWN(pack_any)(sign, first + second - BIAS, kept | (((BITS)product & (HIDDEN / 4 - 1)) != 0));
}

BITS PUBLIC(divide)(BITS a, BITS b) {
  const BITS sign = (a ^ b) & SIGN;
  const bool is_huge = OWN(is_special)(a) | OWN(is_zero)(b), is_tiny = OWN(is_zero)(a) | OWN(is_special)(b);
  if (OWN(is_nan)(a) | OWN(is_nan)(b)) return OWN(either_nan)(a, b);
  if (is_huge | is_tiny) return (is_huge & is_tiny) ? INVALID : is_huge ? sign | INFINITE : sign;
  int first, second;
  BITS rest = OWN(normalise)(a, &first), quotient = 0;
  const BITS divisor = OWN(normalise)(b, &second);
  for (int bit = 0; bit < FRACTION_BITS + 3; bit++) {
    const BITS less = rest - divisor, fits = ~less >> (FRACTION_BITS + 2) & 1;
    rest = ((fits ? less : rest) & (2 * HIDDEN - 1)) << 1;
    quotient = quotient << 1 | fits;
  }
  return OWN(pack_any)(sign, first - second + BIAS - 1, quotient << 1 | (rest != 0));
}

BITS PUBLIC(ldexp)(BITS a, int more) {
  if (OWN(is_nan)(a)) return a | QUIET;
  if (OWN(is_special)(a) | OWN(is_zero)(a)) return a;
  int exponent;
  const BITS significand = OWN(normalise)(a, &exponent);
  const int most = 2 * TOP_EXPONENT;
  return OWN(pack_any)(a & SIGN,
                       exponent + (more < -most  ? -most
                                   : more > most ? most
                                                 : more),
                       significand << 2);
}

// The two results of `frexp`.
BITS PUBLIC(mantissa)(BITS a) {
  if (OWN(is_special)(a) | OWN(is_zero)(a)) return OWN(is_nan)(a) ? a | QUIET : a;
  int exponent;
  return (a & SIGN) | (ONE - HIDDEN) | (OWN(normalise)(a, &exponent) & (HIDDEN - 1));
}
int PUBLIC(power)(BITS a) {
  int exponent;
  OWN(normalise)(a, &exponent);
  return (OWN(is_special)(a) | OWN(is_zero)(a)) ? 0 : exponent - (BIAS - 1);
}

BITS PUBLIC(sqrt)(BITS a) {
  if (OWN(is_nan)(a)) return a | QUIET;
  if (OWN(is_zero)(a) | (a == INFINITE)) return a;
  if (a & SIGN) return INVALID;
  int exponent;
  const BITS significand = OWN(normalise)(a, &exponent);
  // Two bits of the radicand at a time, from the top of the register.
  BITS digits = significand << (WIDTH - 2 - FRACTION_BITS), rest = 0, root = 0;
  if ((exponent & 1) == 0) digits <<= 1;
  for (int bit = 0; bit < FRACTION_BITS + 2; bit++) {
    rest = rest << 2 | digits >> (WIDTH - 2);
    digits <<= 2;
    const BITS less = rest - (root << 2 | 1), fits = ~less >> (bit + 3) & 1;
    rest = (fits ? less : rest) & (((BITS)4 << bit) - 1);
    root = root << 1 | fits;
  }
  return OWN(pack)(0, ((exponent + BIAS) >> 1) - 1, root << 1 | (rest != 0));
}

bool PUBLIC(ordered)(BITS a, BITS b) { return !(OWN(is_nan)(a) | OWN(is_nan)(b)); }
bool PUBLIC(equal)(BITS a, BITS b) { return ((a == b) & !OWN(is_nan)(a)) | OWN(is_zero)(a | b); }
bool PUBLIC(differ)(BITS a, BITS b) { return PUBLIC(ordered)(a, b) & !PUBLIC(equal)(a, b); }

/// Grows with the number; -0 comes just before 0.
static BITS OWN(rank)(BITS a) { return a & SIGN ? ~a : a | SIGN; }
bool PUBLIC(less)(BITS a, BITS b) {
  return PUBLIC(ordered)(a, b) & (OWN(rank)(a) < OWN(rank)(b)) & !OWN(is_zero)(a | b);
}
bool PUBLIC(at_most)(BITS a, BITS b) {
  return PUBLIC(ordered)(a, b) & ((OWN(rank)(a) <= OWN(rank)(b)) | OWN(is_zero)(a | b));
}

BITS PUBLIC(fmin)(BITS a, BITS b) { return (OWN(is_nan)(b) | PUBLIC(less)(a, b)) ? a : b; }
BITS PUBLIC(fmax)(BITS a, BITS b) { return (OWN(is_nan)(b) | PUBLIC(less)(b, a)) ? a : b; }
BITS PUBLIC(copysign)(BITS a, BITS b) { return OWN(magnitude)(a) | (b & SIGN); }

/// `classes` has a bit for each: the signalling and quiet NaNs, and then from negative infinity to positive.
bool PUBLIC(is_class)(BITS a, unsigned classes) {
  if (OWN(is_nan)(a)) return a & QUIET ? classes >> 1 & 1 : classes & 1;
  const int size = OWN(is_special)(a) ? 3 : OWN(field)(a) != 0 ? 2 : !OWN(is_zero)(a);
  return classes >> (a & SIGN ? 5 - size : 6 + size) & 1;
}

/// The bits of a number of at least 1 that lie after the point.
static BITS OWN(fraction_mask)(BITS a) { return (HIDDEN - 1) >> ((OWN(field)(a) - BIAS) & TOP_EXPONENT); }

/// Adds `step` to the magnitude and drops the fraction. A number below 1 becomes 1 if it `rises`, or else 0.
static BITS OWN(whole)(BITS a, BITS step, bool rises) {
  if (OWN(field)(a) < BIAS) return (a & SIGN) | (rises ? ONE : 0);
  return OWN(is_nan)(a) ? a | QUIET : (a + step) & ~OWN(fraction_mask)(a);
}

static BITS OWN(away_if)(BITS a, bool away) {
  return OWN(whole)(a, away ? OWN(fraction_mask)(a) : 0, away & !OWN(is_zero)(a));
}
BITS PUBLIC(trunc)(BITS a) { return OWN(whole)(a, 0, false); }
BITS PUBLIC(floor)(BITS a) { return OWN(away_if)(a, (a & SIGN) != 0); }
BITS PUBLIC(ceil)(BITS a) { return OWN(away_if)(a, (a & SIGN) == 0); }
BITS PUBLIC(round)(BITS a) {
  const BITS mask = OWN(fraction_mask)(a);
  return OWN(whole)(a, mask & ~(mask >> 1), OWN(field)(a) == BIAS - 1);
}
BITS PUBLIC(rint)(BITS a) {
  const BITS mask = OWN(fraction_mask)(a), is_odd = (a & (mask << 1 | 1) & ~mask) != 0;
  return OWN(whole)(a, (mask >> 1) + (is_odd & mask), OWN(magnitude)(a) > ONE - HIDDEN);
}
BITS PUBLIC(nearbyint)(BITS a) { return PUBLIC(rint)(a); }

BITS PUBLIC(from_unsigned)(uint64_t n) {
  if (n == 0) return 0;
  const int zeros = __builtin_clzg(n);
  const uint64_t normal = n << zeros;
  const BITS kept = normal >> (61 - FRACTION_BITS) | (normal << (FRACTION_BITS + 3) != 0);
  return OWN(pack)(0, BIAS + 62 - zeros, kept);
}
BITS PUBLIC(from_signed)(int64_t n) { return (n < 0 ? SIGN : 0) | PUBLIC(from_unsigned)(n < 0 ? -n : n); }

/// The whole part of a magnitude below 2^bits.
static uint64_t OWN(whole_part)(BITS a, int bits) {
  const uint64_t top = ((uint64_t)a << (63 - FRACTION_BITS) | (uint64_t)1 << 63) >> (64 - bits);
  return OWN(field)(a) < BIAS ? 0 : top >> ((BIAS + bits - 1 - OWN(field)(a)) & (bits - 1));
}

// A value that does not fit gives the least integer, as on x86-64.
int32_t PUBLIC(to_int)(BITS a) {
  const int32_t n = OWN(whole_part)(a, 32);
  return OWN(field)(a) >= BIAS + 31 ? INT32_MIN : a & SIGN ? -n : n;
}
int64_t PUBLIC(to_long)(BITS a) {
  const int64_t n = OWN(whole_part)(a, 64);
  return OWN(field)(a) >= BIAS + 63 ? INT64_MIN : a & SIGN ? -n : n;
}
uint64_t PUBLIC(to_unsigned_long)(BITS a) {
  return a >> FRACTION_BITS == BIAS + 63 ? OWN(whole_part)(a, 64) : (uint64_t)PUBLIC(to_long)(a);
}
int64_t PUBLIC(lround)(BITS a) { return PUBLIC(to_long)(PUBLIC(round)(a)); }
int64_t PUBLIC(llround)(BITS a) { return PUBLIC(lround)(a); }
int64_t PUBLIC(lrint)(BITS a) { return PUBLIC(to_long)(PUBLIC(rint)(a)); }
int64_t PUBLIC(llrint)(BITS a) { return PUBLIC(lrint)(a); }

#if WIDTH == 64
enum { MORE_FRACTION = 52 - 23, MORE_BIAS = 1023 - 127 };

uint64_t __lutra_widen_f32(uint32_t a) {
  const uint64_t sign = (uint64_t)(a >> 31) << 63;
  if (is_special_f32(a))
    return sign | INFINITE | (uint64_t)(a << 9 >> 9) << MORE_FRACTION | (is_nan_f32(a) ? QUIET : 0);
  if (is_zero_f32(a)) return sign;
  int exponent;
  const uint64_t fraction = (uint64_t)normalise_f32(a, &exponent) << MORE_FRACTION & (HIDDEN - 1);
  return sign | (uint64_t)(exponent + MORE_BIAS) << FRACTION_BITS | fraction;
}

uint32_t __lutra_narrow_f64(uint64_t a) {
  const uint32_t sign = (uint32_t)(a >> 63) << 31;
  if (is_nan_f64(a)) return sign | 0x7fc00000 | (uint32_t)((a & (HIDDEN - 1)) >> MORE_FRACTION);
  // A subnormal double is far too small for its missing hidden bit to matter.
  return pack_any_f32(sign, field_f64(a) - MORE_BIAS,
                      shift_sticky_f64((a & (HIDDEN - 1)) | HIDDEN, MORE_FRACTION - 2));
}
#endif

#undef BITS
#undef OWN
#undef PUBLIC
#undef SIGN
#undef HIDDEN
#undef INFINITE
#undef QUIET
#undef TOP_EXPONENT
#undef BIAS
#undef ONE
#undef INVALID
#undef WIDTH
#undef FRACTION_BITS
