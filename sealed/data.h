#pragma once

#include <functional>
#include <map>

#include "sealed/arithmetic.h"
#include "sealed/flow.h"

namespace lutra::sealed {

/// A program's registers and variables as cells, and the instructions that use variables by name. Each gets
/// its cells when it is first used.
class Data {
 public:
  Data(const isa::Object& object, const Flow& flow, Builder& builder)
      : object_(object), flow_(flow), to_(builder) {}

  /// They are consecutive.
  const Cells& cells_of(uint32_t variable);
  Cells cells_of(const isa::Operand& operand);
  /// Gives back the cells of the registers that are not used after this instruction.
  void release_after(uint32_t position);
  /// One byte of a `.const`.
  uint8_t byte_of(uint32_t variable, uint64_t byte) const;

  void load(const isa::Instruction& access, const Cells& d, const Cells& index);
  void store(const isa::Instruction& access, const Cells& index, const Cells& value);
  void decompose(uint32_t variable, const Cells& value);
  void recompose(const Cells& d, uint32_t variable);

 private:
  /// An index of one or two cells, and what is added to it.
  struct ShortIndex {
    Cells cells;
    int64_t offset = 0;
  };

  Cells element_of(uint32_t variable, uint32_t element);
  std::optional<uint32_t> element_at(uint32_t variable, const ShortIndex& index, uint32_t at) const;
  void shorten(const isa::Instruction& access, const Cells& index,
               const std::function<void(const ShortIndex&)>& inside, const Block& outside);
  void point(uint32_t variable, const ShortIndex& index, size_t byte, Cell outside);
  void load_element(uint32_t variable, const Cells& d, const ShortIndex& index);

  const isa::Object& object_;
  const Flow& flow_;
  Builder& to_;
  Arithmetic arithmetic_{to_};
  std::map<uint32_t, Cells> variables_;
  std::map<uint32_t, Cells> registers_;
  Cells released_;
};

}  // namespace lutra::sealed
