// A direct call of these is an operation of clang's own. These are for pointers to them.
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
