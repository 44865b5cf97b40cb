#include "compiler/lower/globals.h"

#include "compiler/lower/link.h"
#include "compiler/lower/refusals.h"

namespace lutra::compiler {

uint32_t Globals::number_of(const llvm::Function& function) {
  const auto [found, is_new] = numbers_.emplace(&function, functions_.size());
  if (is_new) functions_.push_back(&function);
  return found->second;
}

Value Globals::pointer_to(const llvm::Value& code) {
  return Value::number(64, 2 * pointers_.emplace(&code, pointers_.size() + 1).first->second);
}

void Globals::count_data(const std::string& name, const Position& position, uint64_t more) {
  for (; counted_ < code_.data.size(); ++counted_)
    bytes_ += isa::size_in_bytes(code_.data[counted_].variable);
  if (more > isa::kMaxVariableBytes || bytes_ + more > isa::kMaxVariableBytes) {
    job_.fail(position, fmt::format("with '{}', the program's data passes the limit of {} MiB", name,
                                    isa::kMaxVariableBytes >> 20));
  }
}

Value Globals::add_object(const std::string& name, llvm::Type* type, uint64_t bytes,
                          const Position& position) {
  count_data(name, position, bytes);
  return code_.add(blank_data(name, bytes, unit_of(type, layout_)));
}

Value Globals::address_of(const llvm::GlobalVariable& variable) {
  if (const auto found = addresses_.find(&variable); found != addresses_.end()) return found->second;
  if (!variable.hasInitializer()) throw Unsupported(refusal_of(source_name_of(variable)));
  llvm::Type* type = variable.getValueType();
  const Value address =
      add_object(source_name_of(variable), type, layout_.getTypeAllocSize(type), position_of(job_, variable));
  variables_.emplace_back(&variable, address);
  return addresses_[&variable] = address;
}

Value Globals::evaluate(const llvm::Constant& scalar) {
  if (const auto* alias = llvm::dyn_cast<llvm::GlobalAlias>(&scalar)) return evaluate(*alias->getAliasee());
  if (const auto* function = llvm::dyn_cast<llvm::Function>(&scalar)) return pointer_to(*function);
  if (const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&scalar)) return address_of(*variable);
  if (const auto* label = llvm::dyn_cast<llvm::BlockAddress>(&scalar))
    return pointer_to(*label->getBasicBlock());
  const auto* expression = llvm::dyn_cast<llvm::ConstantExpr>(&scalar);
  const uint64_t bits = layout_.getTypeSizeInBits(scalar.getType());
  if (expression == nullptr || bits > 64)
    throw Unsupported("this constant cannot be worked out; compute it in steps");
  const auto number = [&](uint64_t value) {
    return Value::number(register_width(bits), value & isa::all_ones(bits));
  };
  const Value a = values_of(*expression->getOperand(0))[0];
  if (const auto* step = llvm::dyn_cast<llvm::GEPOperator>(expression)) {
    uint64_t offset = 0;
    llvm::MapVector<llvm::Value*, llvm::APInt> scaled;
    llvm::APInt fixed(64, 0);
    step->collectOffset(layout_, 64, scaled, fixed);
    for (const auto& [index, scale] : scaled)
      offset += values_of(*llvm::cast<llvm::Constant>(index))[0].bits * scale.getZExtValue();
    return {a.kind, 64, isa::advance(a.bits, offset + fixed.getZExtValue())};
  }
  if (expression->isCast()) return bits == 64 && a.width == 64 ? a : number(a.bits);
  const uint64_t b = values_of(*expression->getOperand(1))[0].bits;
  const unsigned code = expression->getOpcode();
  return number(code == llvm::Instruction::Add   ? a.bits + b
                : code == llvm::Instruction::Sub ? a.bits - b
                : code == llvm::Instruction::Mul ? a.bits * b
                                                 : a.bits ^ b);
}

Values Globals::values_of(const llvm::Constant& constant) {
  Values values;
  const auto add_limbs = [&](const llvm::APInt& number) {
    for (const auto [offset, bits] : limbs_of(number.getBitWidth())) {
      values.push_back(Value::number(register_width(bits), number.extractBitsAsZExtValue(bits, offset)));
    }
  };
  if (constant.isNullValue() || llvm::isa<llvm::UndefValue>(constant)) {
    for (const unsigned width : widths_of(constant.getType(), layout_))
      values.push_back(Value::number(width, 0));
  } else if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(&constant)) {
    add_limbs(integer->getValue());
  } else if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(&constant)) {
    add_limbs(real->getValueAPF().bitcastToAPInt());
  } else if (llvm::isa<llvm::ConstantAggregate, llvm::ConstantDataSequential>(constant)) {
    for (uint64_t k = 0; k < element_count(constant.getType()); ++k) {
      std::ranges::copy(values_of(*constant.getAggregateElement(k)), std::back_inserter(values));
    }
  } else {
    values = {evaluate(constant)};
  }
  return values;
}

/// `offset` is in bits.
void Globals::write(const llvm::Constant& constant, uint64_t offset, Data& data) {
  if (constant.isNullValue() || llvm::isa<llvm::UndefValue>(constant)) return;
  llvm::Type* type = constant.getType();
  if (type->isAggregateType()) {
    for (uint64_t k = 0; k < element_count(type); ++k) {
      write(*constant.getAggregateElement(k), offset + element_of(type, k, layout_).second, data);
    }
    return;
  }
  Values values;
  try {
    values = values_of(constant);
  } catch (const Unsupported&) {
    // Each class's type information points into the C++ runtime, and is seldom read. A null faults if it is.
    return;
  }
  const std::vector<Piece> pieces = pieces_of(type, layout_);
  const unsigned width = width_of(data.variable.type);
  isa::Elements& elements = data.variable.values;
  for (size_t k = 0; k < pieces.size(); ++k) {
    const uint64_t start = offset + pieces[k].offset;
    if (values[k].kind == Value::Kind::Address && width == 64 && start % 64 == 0)
      data.addresses.insert(start / 64);
    for (uint64_t done = 0; done < pieces[k].bits; done += 8) {
      elements.resize(std::max<size_t>(elements.size(), (start + done) / width + 1));
      elements[(start + done) / width] |= (values[k].bits >> done & 0xff) << (start + done) % width;
    }
  }
}

void Globals::fill_variables() {
  for (; filled_ < variables_.size(); ++filled_) {
    const auto [variable, address] = variables_[filled_];
    // Writing may add variables, and so move this one.
    const uint32_t place = isa::object_of(address.bits) - 1;
    Data data = code_.data[place];
    write(*variable->getInitializer(), 0, data);
    if (variable->isConstant()) {
      data.variable.storage = isa::Storage::Const;
      if (data.variable.values.empty()) data.variable.values = {0};
    }
    code_.data[place] = std::move(data);
  }
}

}  // namespace lutra::compiler
