#pragma once

#include "isa/meaning.h"
#include "vm/optimise/tables.h"

/// The instructions that are circuits of comparisons, sums, selections and tables.
namespace lutra::vm::arithmetic {

Word add(Words& words, const Word& x, const Word& y);
Word subtract(Words& words, const Word& x, const Word& y);
Word negate_if(Words& words, Bit condition, const Word& x, bool bits_wanted);
/// Of a signed word, as an unsigned one.
Word magnitude(Words& words, const Word& x, bool bits_wanted);

Bit compare(Words& words, isa::Op comparison, Word& x, Word& y);
Bit carry(Words& words, Word& x, const Word& y);
Word saturate(Words& words, bool adds, bool is_signed, Word& x, Word& y, bool bits_wanted);
Word shift(Words& words, isa::Op op, Word x, const Word& count, bool bits_wanted);
Word leading_zeros(Words& words, Word& x);
/// The product, shifted right.
Word scaled_product(Words& words, const Word& x, const Word& y, bool is_signed, uint64_t shift,
                    bool bits_wanted);
Word divide(Words& words, const isa::Signature& signature, Word& x, Word& y, bool bits_wanted);

/// One table of the instruction's meaning, for operands of few secret bits.
Word by_meaning(Words& words, const isa::Signature& signature, const Word& x, const Word& y,
                bool bits_wanted);

}  // namespace lutra::vm::arithmetic
