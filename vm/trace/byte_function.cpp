#include "vm/trace/byte_function.h"

#include <numeric>

namespace lutra::vm {

std::shared_ptr<const ByteFunction> byte_function_of(const Datum& datum) {
  if (!datum.is_secret()) return nullptr;
  if (datum.secret().by_byte || datum.secret().width != 8) return datum.secret().by_byte;
  const auto itself = std::make_shared<ByteFunction>(datum);
  std::iota(itself->values.begin(), itself->values.end(), 0);
  return itself;
}

std::shared_ptr<const ByteFunction> byte_function_of(const isa::Signature& signature,
                                                     const std::array<Datum, 3>& operands) {
  std::array<std::shared_ptr<const ByteFunction>, 3> functions;
  const Datum* byte = nullptr;
  for (size_t place = 0; place < operands.size(); ++place) {
    if (!operands[place].is_secret()) continue;
    functions[place] = byte_function_of(operands[place]);
    if (!functions[place] || (byte != nullptr && *byte != functions[place]->byte)) return nullptr;
    byte = &functions[place]->byte;
  }
  if (byte == nullptr) return nullptr;
  std::array<decltype(ByteFunction::values), 3> constants;
  std::array<const uint64_t*, 3> columns = {};
  for (size_t place = 0; place < operands.size(); ++place) {
    if (!functions[place]) constants[place].fill(operands[place].bits());
    columns[place] = (functions[place] ? functions[place]->values : constants[place]).data();
  }
  const auto result = std::make_shared<ByteFunction>(*byte);
  isa::evaluate_each(signature, result->values, columns);
  return result;
}

}  // namespace lutra::vm
