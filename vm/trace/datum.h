#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <variant>
#include <vector>

#include "vm/graph.h"
#include "vm/trace/ranges.h"

namespace lutra::vm {

struct ByteFunction;
struct Secret;

/// What the tracer holds in a register or a cell: public bits, or a secret. A secret has an identity, which
/// its copies share. The count of references is not atomic, since one thread at a time drives a tracer.
class Datum {
 public:
  Datum(uint64_t bits = 0) : bits_(bits) {}
  Datum(uint64_t identity, Secret secret);
  Datum(const Datum& other) : bits_(other.bits_), secret_(other.secret_) { hold(); }
  Datum(Datum&& other) noexcept : bits_(other.bits_), secret_(std::exchange(other.secret_, nullptr)) {}
  Datum& operator=(Datum other) noexcept {
    bits_ = other.bits_;
    std::swap(secret_, other.secret_);
    return *this;
  }
  ~Datum() {
    if (secret_ != nullptr) release();
  }

  bool is_secret() const { return secret_ != nullptr; }
  uint64_t bits() const { return bits_; }
  uint64_t identity() const { return bits_; }
  Secret& secret() const { return *secret_; }

  /// Another secret of which the same is known, at no cost in memory. It must have no node and no origin.
  Datum sibling(uint64_t identity) const {
    Datum other = *this;
    other.bits_ = identity;
    return other;
  }

  /// Whether it is a part of an `.inout` variable that was not given and has not been written.
  bool is_unset() const;

  bool operator==(const Datum& other) const {
    return bits_ == other.bits_ && is_secret() == other.is_secret();
  }

 private:
  void hold();
  void release();

  uint64_t bits_;
  Secret* secret_ = nullptr;
};

/// Where an address may point. Both lists rise.
struct Pointees {
  std::vector<uint32_t> objects;
  std::vector<uint64_t> addresses;  ///< Empty unless they are few, and all known.
};

/// What is known of a value.
struct Knowledge {
  Facts facts;
  std::shared_ptr<const Pointees> pointees;  ///< May be null; the facts then tell what they can.
};

/// The secret is offset + scale × root, modulo 2 to its width.
struct Linear {
  Datum root;
  bool is_signed = false;  ///< How the root is read.
  int64_t scale = 1;
  uint64_t offset = 0;
};

/// The secret is 1 if a comparison holds, or is the `and` or the `or` of two values that are 0 or 1.
struct Test {
  isa::Op op;
  uint8_t width;
  Datum a, b;
};

/// The secret is an address that `advance` may have stopped short. This offset is the one that it aimed at.
struct StoppedShort {
  Datum offset;
};

/// The secret stands for an unset part of this variable. Its value is 0.
struct Unset {
  uint32_t variable;
};

/// How a secret came about, where that lets facts pass between it and others.
using Origin = std::variant<std::monostate, Linear, Test, StoppedShort, Unset>;

/// An element of an input file, which any graph can read.
struct InputElement {
  operation::Source page = {};
  uint8_t byte = 0;
  uint8_t width = 0;       ///< 0 for none.
  bool is_signed = false;  ///< How it is extended to a wider secret.
};

struct Secret {
  uint8_t width = 8;
  Knowledge known;  ///< It holds on every path that has the secret.
  Origin origin;
  uint8_t ancestors = 0;                        ///< The length of the longest chain of origins behind it.
  std::shared_ptr<const ByteFunction> by_byte;  ///< Only scans work it out.

  Value node = 0;
  uint32_t graph = 0;  ///< The number of the graph that `node` belongs to; 0 for none.
  InputElement input;  ///< What it is, once the graph that read it has ended.
  uint32_t references = 0;
};

inline Datum::Datum(uint64_t identity, Secret secret)
    : bits_(identity), secret_(new Secret(std::move(secret))) {
  secret_->references = 1;
}

inline bool Datum::is_unset() const { return is_secret() && std::holds_alternative<Unset>(secret_->origin); }

inline void Datum::hold() {
  if (secret_ != nullptr) ++secret_->references;
}

inline void Datum::release() {
  if (--secret_->references == 0) delete secret_;
}

/// The origin of a secret, if it is of that kind.
template <class Kind>
const Kind* origin_of(const Datum& datum) {
  return datum.is_secret() ? std::get_if<Kind>(&datum.secret().origin) : nullptr;
}

/// In terms of its root, which may be itself.
inline Linear linear_of(const Datum& datum) {
  const auto* linear = origin_of<Linear>(datum);
  return linear != nullptr ? *linear : Linear{datum};
}

}  // namespace lutra::vm
