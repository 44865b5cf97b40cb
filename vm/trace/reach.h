#pragma once

#include <cstdint>
#include <vector>

#include "vm/trace/calculator.h"

namespace lutra::vm {

/// An access at byte origin + stride × index of an object.
struct Indexing {
  Datum index;
  uint8_t index_width = 8;
  bool is_signed = false;
  Integer origin = 0, stride = 1;
};

/// The places in one object that an access can touch: place k, of `count`, lies at `first_byte + k * stride`,
/// and is the one touched if the index is `first_index + k`.
struct Reach {
  uint32_t object = 0;
  uint8_t size = 1;  ///< Of the access, in bytes.

  Datum index;
  uint8_t index_width = 8;
  bool is_signed = false;
  Facts facts;   ///< Of the index, in the object or not.
  Datum inside;  ///< A byte: whether it is at one of the places.

  uint64_t first_index = 0;
  uint32_t count = 0, first_byte = 0, stride = 1;

  uint8_t width() const { return 8 * size; }
  uint64_t index_at(uint32_t place) const { return (first_index + place) & isa::all_ones(index_width); }
  uint32_t byte_at(uint32_t place) const { return first_byte + place * stride; }
  /// Whether the index's known bits let it be there.
  bool holds(uint64_t place) const { return place < count && admits(facts, index_at(place), index_width); }
  /// No fewer than the places that it holds.
  uint32_t most_held() const;
  bool is_aligned() const { return first_byte % size == 0 && (count <= 1 || stride % size == 0); }
  /// The same for the low or the high half of each value.
  Reach half(bool high) const;
};

/// What an access of `size` bytes can touch in an object of `bytes`.
Reach reach_of(uint32_t object, uint32_t bytes, uint8_t size, Indexing indexing,
               const Calculator& calculator);

}  // namespace lutra::vm
