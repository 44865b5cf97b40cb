// A direct call of most of these is an operation of clang's own. These are for pointers to them.
#define UNARY(name)                                     \
  double name(double x) { return __builtin_##name(x); } \
  float name##f(float x) { return __builtin_##name##f(x); }
#define BINARY(name)                                                 \
  double name(double x, double y) { return __builtin_##name(x, y); } \
  float name##f(float x, float y) { return __builtin_##name##f(x, y); }

UNARY(fabs)
UNARY(sqrt)
UNARY(floor)
UNARY(ceil)
UNARY(trunc)
UNARY(round)
UNARY(rint)
BINARY(fmin)
BINARY(fmax)
BINARY(copysign)

#define PARTS(T, suffix)                                                         \
  T ldexp##suffix(T x, int more) { return __builtin_ldexp##suffix(x, more); }    \
  T scalbn##suffix(T x, int more) { return ldexp##suffix(x, more); }             \
  T frexp##suffix(T x, int* power) { return __builtin_frexp##suffix(x, power); } \
  T modf##suffix(T x, T* whole) {                                                \
    *whole = trunc##suffix(x);                                                   \
    return copysign##suffix(__builtin_isinf(x) ? 0 : x - *whole, x);             \
  }

PARTS(float, f)
PARTS(double, )
