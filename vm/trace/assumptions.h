#pragma once

#include <memory>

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

  /// Keeps what holds on the other path too.
  void weaken_by(const Assumptions& other);

 private:
  struct Narrowed {
    Facts facts;
    Facts everywhere;
  };

  Facts narrowed_facts_of(const Datum& secret) const;
  bool narrow(const Datum& datum, const Facts& facts);
  bool narrow_root(const Linear& linear, const Facts& facts, unsigned width);
  bool assume_outcome(const Test& test, bool outcome);

  SharedArray<std::shared_ptr<const Narrowed>> narrowed_;  ///< By identity.
};

}  // namespace lutra::vm
