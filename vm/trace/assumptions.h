#pragma once

#include <memory>

#include "vm/trace/byte_function.h"
#include "vm/trace/datum.h"
#include "vm/trace/shared_array.h"

namespace lutra::vm {

/// What the branches that led to a path have shown about secrets, beyond what is known of them everywhere.
class Assumptions {
 public:
  Facts facts_of(const Datum& datum, unsigned width) const {
    if (!datum.is_secret()) return exactly(datum.bits(), width);
    return narrowed_.empty() ? datum.secret().known.facts : narrowed_facts_of(datum);
  }
  Knowledge knowledge_of(const Datum& datum, unsigned width) const {
    return {facts_of(datum, width), datum.is_secret() ? datum.secret().known.pointees : nullptr};
  }

  /// The integers that a linear secret takes, before they wrap.
  Interval span_of(const Linear& linear) const;

  /// Takes it that a comparison holds. If it cannot, this says so, and what is assumed then is of no use.
  bool assume(isa::Op comparison, unsigned width, const Datum& a, const Datum& b);

  /// The same for a function of a byte: that it is not 0, or that it is.
  bool assume(const ByteFunction& function, bool is_set);

  /// The same for facts of one datum.
  bool narrow(const Datum& datum, const Facts& facts);

  /// Keeps what holds on the other path too.
  void weaken_by(const Assumptions& other);
  /// Shares its memory with weaker assumptions, so that comparing the two costs little. If it knows much more
  /// than they do, it forgets that.
  void rest_on(const Assumptions& weaker);

 private:
  struct Narrowed {
    Facts facts;
    Facts everywhere;

    bool operator==(const Narrowed&) const = default;
  };

  /// Which orders, unsigned and signed, a secret may have to the last older one that it was compared with.
  struct Relation {
    uint64_t other = 0;
    uint8_t ruled_out = 0;

    bool operator==(const Relation&) const = default;
  };

  bool relate(isa::Op comparison, const Datum& a, const Datum& b);
  Facts narrowed_facts_of(const Datum& secret) const;
  bool narrow_root(const Linear& linear, const Facts& facts, unsigned width);
  bool assume_outcome(const Test& test, bool outcome);

  // By identity.
  SharedArray<std::shared_ptr<const Narrowed>> narrowed_;
  SharedArray<std::shared_ptr<const ByteSet>> byte_sets_;
  SharedArray<Relation> relations_;
};

}  // namespace lutra::vm
