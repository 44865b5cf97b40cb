#pragma once

#include <cstdint>

namespace lutra::isa {

/// Every instruction, without its other spellings. The numbers are stored in objects: add at the end.
// clang-format off
enum class Op : uint8_t {
  Mov, Not, Neg, Abs, Relu, Popcnt, Clz,
  Add, Sub, Mul, Mulm, Smulm, Addsat, Subsat, Saddsat, Ssubsat, Carry, Borrow,
  Div, Mod, Sdiv, Smod, Div4, Mod4, And, Or, Xor, Min, Max, Smin, Smax,
  Shl, Shr, Sar, Rol, Ror,
  Eq, Ne, Lt, Lte, Gt, Gte, Slt, Slte, Sgt, Sgte,
  Csel, Cdup, Ncdup, Zext, Sext, Lo, Hi, Pack, Mulw, Smulw, Qmul, Sigmoid, Lut,
  Ld, St, Dc, Rc,
  Jmp, Call, Ret, Halt, Nop, Bz, Bnz, Beq, Bne, Blt, Ble, Bgt, Bge, Bslt, Bsle, Bsgt, Bsge, Assert,
  Trunc, Advance, Load, Store, Alloca, Alloc, Free, Save, Print, Refuse, Peek, Libm, Dealloca, Allocsize,
};
// clang-format on

}  // namespace lutra::isa
