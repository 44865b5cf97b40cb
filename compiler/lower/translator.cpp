#include "compiler/lower/translator.h"

#include <llvm/ADT/PostOrderIterator.h>

namespace lutra::compiler {
namespace {

using Opcode = llvm::Instruction;

const std::map<unsigned, Op> kIntegerOps = {
    {Opcode::Add, Op::Add},   {Opcode::Sub, Op::Sub},  {Opcode::Mul, Op::Mul},   {Opcode::UDiv, Op::Div},
    {Opcode::SDiv, Op::Sdiv}, {Opcode::URem, Op::Mod}, {Opcode::SRem, Op::Smod}, {Opcode::And, Op::And},
    {Opcode::Or, Op::Or},     {Opcode::Xor, Op::Xor},  {Opcode::Shl, Op::Shl},   {Opcode::LShr, Op::Shr},
    {Opcode::AShr, Op::Sar}};

const std::map<unsigned, std::string_view> kFloatOps = {
    {Opcode::FAdd, "add"},    {Opcode::FSub, "subtract"}, {Opcode::FMul, "multiply"},
    {Opcode::FDiv, "divide"}, {Opcode::FRem, "fmod"},     {Opcode::FNeg, "negate"}};

/// In the order of LLVM's predicates.
constexpr Op kIntegerComparisons[] = {Op::Eq,  Op::Ne,  Op::Gt,   Op::Gte, Op::Lt,
                                      Op::Lte, Op::Sgt, Op::Sgte, Op::Slt, Op::Slte};

}  // namespace

void Translator::run(std::optional<uint32_t> after) {
  after_ = after;
  Function& function = builder_.function;
  for (const llvm::Argument& argument : source_.args())
    values_[&argument] = add_parameters(0, argument.getType());
  if (source_.isVarArg()) variable_arguments_ = builder_.add_parameter(0, 64);
  function.result_widths = widths_of(source_.getReturnType(), layout_);
  for (const llvm::BasicBlock& block : source_) {
    blocks_[&block] = builder_.new_block();
    for (const llvm::PHINode& phi : block.phis())
      values_[&phi] = add_parameters(blocks_[&block], phi.getType());
  }
  const Place start = builder_.place;
  builder_.leave({{blocks_[&source_.getEntryBlock()]}});

  // Definitions are translated before their uses, and the blocks then go back into the source's order.
  const size_t before = function.order.size();
  std::map<const llvm::BasicBlock*, std::vector<uint32_t>> runs;
  for (const llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&source_)) {
    translate_block(*block);
    runs[block].assign(function.order.begin() + before, function.order.end());
    function.order.resize(before);
  }
  for (const llvm::BasicBlock& block : source_)
    std::ranges::copy(runs[&block], std::back_inserter(function.order));
  if (packed_arguments_) {
    function.blocks[0].code.push_back({.op = Op::Alloca,
                                       .results = {packed_arguments_},
                                       .operands = {Value::number(64, packed_bytes_)},
                                       .place = start});
  }
}

void Translator::translate_block(const llvm::BasicBlock& block) {
  current_ = &block;
  builder_.enter(blocks_[&block]);
  // Code with no line of its own takes that of the next in its block.
  for (const llvm::Instruction& instruction : block) {
    if (block.isEntryBlock() || llvm::isa<llvm::PHINode>(instruction)) continue;
    const Place first = linkage_.debug.place_of(instruction.getDebugLoc().get());
    if (first.line == 0) continue;
    builder_.place = first;
    break;
  }
  for (const llvm::Instruction& instruction : block) {
    if (llvm::isa<llvm::PHINode>(instruction)) continue;
    for (const llvm::DbgVariableRecord& record : llvm::filterDbgVars(instruction.getDbgRecordRange()))
      translate_note(record);
    if (const Place place = linkage_.debug.place_of(instruction.getDebugLoc().get()); place.line != 0)
      builder_.place = place;
    try {
      instruction.isTerminator() ? translate_exit(instruction)
                                 : void(values_[&instruction] = translate(instruction));
    } catch (const Unsupported& refusal) {
      builder_.perform(Op::Refuse, {}, refusal.what());
      values_[&instruction] = zeros_of(instruction.getType());
    }
  }
}

Values Translator::values_of(const llvm::Value* value) {
  const auto* constant = llvm::dyn_cast<llvm::Constant>(value);
  return constant != nullptr ? linkage_.globals.values_of(*constant) : values_.at(value);
}

Values Translator::zeros_of(llvm::Type* type) { return fitted({}, widths_of(type, layout_)); }

Values Translator::add_parameters(uint32_t block, llvm::Type* type) {
  Values parameters;
  for (const unsigned width : widths_of(type, layout_))
    parameters.push_back(builder_.add_parameter(block, width));
  return parameters;
}

Integers Translator::integers_of(const llvm::Value* value) {
  if (value->getType()->isVectorTy())
    throw Unsupported("arithmetic on vector types is not supported; use an array and a loop");
  return {builder_, static_cast<unsigned>(layout_.getTypeSizeInBits(value->getType()))};
}

Values Translator::translate(const llvm::Instruction& instruction) {
  const unsigned opcode = instruction.getOpcode();
  const auto operand = [&](unsigned k) { return values_of(instruction.getOperand(k)); };
  if (const auto op = kIntegerOps.find(opcode); op != kIntegerOps.end()) {
    return integers_of(&instruction).apply(op->second, operand(0), operand(1));
  }
  if (const auto name = kFloatOps.find(opcode); name != kFloatOps.end()) {
    Values operands;
    for (const llvm::Value* value : instruction.operand_values()) operands.push_back(value_of(value));
    return {float_function(name->second, instruction.getType(), operands)};
  }
  if (const auto* cast = llvm::dyn_cast<llvm::CastInst>(&instruction)) return translate_cast(*cast);
  switch (opcode) {
    case Opcode::ICmp: {
      const Op op = kIntegerComparisons[llvm::cast<llvm::ICmpInst>(instruction).getPredicate() -
                                        llvm::CmpInst::ICMP_EQ];
      return {integers_of(instruction.getOperand(0)).compare(op, operand(0), operand(1))};
    }
    case Opcode::FCmp:
      return {compare_floats(llvm::cast<llvm::FCmpInst>(instruction))};
    case Opcode::Select: {
      const Values condition = operand(0), no = operand(2);
      Values chosen = operand(1);
      for (size_t k = 0; k < no.size(); ++k)
        chosen[k] = builder_.select(condition[k % condition.size()], chosen[k], no[k]);
      return chosen;
    }
    case Opcode::Freeze:
      return operand(0);
    case Opcode::Fence:
      return {};
    case Opcode::Alloca:
      return {allocate(llvm::cast<llvm::AllocaInst>(instruction))};
    case Opcode::GetElementPtr:
      return {address_of(llvm::cast<llvm::GEPOperator>(instruction))};
    case Opcode::Load:
      return load(llvm::cast<llvm::LoadInst>(instruction));
    case Opcode::Store:
      store(operand(0), instruction.getOperand(0)->getType(), value_of(instruction.getOperand(1)), 0);
      return {};
    case Opcode::Call:
      return translate_call(llvm::cast<llvm::CallBase>(instruction));
    default:
      return translate_element(instruction);
  }
}

Values Translator::translate_cast(const llvm::CastInst& cast) {
  const llvm::Value* operand = cast.getOperand(0);
  if (cast.getOpcode() == Opcode::BitCast) {
    return extract(builder_, values_of(operand), pieces_of(cast.getSrcTy(), layout_),
                   pieces_of(cast.getType(), layout_));
  }
  if (cast.getSrcTy()->isFloatingPointTy() || cast.getType()->isFloatingPointTy())
    return {convert_float(cast)};
  return integers_of(operand).convert(values_of(operand), layout_.getTypeSizeInBits(cast.getType()),
                                      cast.getOpcode() == Opcode::SExt);
}

/// Small structures travel between functions as aggregates and vectors.
Values Translator::translate_element(const llvm::Instruction& instruction) {
  const auto refuse = [] {
    return Unsupported("this use of a vector type or a builtin is not supported; write it in plain C");
  };
  if (const auto* shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(&instruction)) {
    Values both = values_of(shuffle->getOperand(0)), chosen;
    if (shuffle->getType()->getScalarSizeInBits() > 64) throw refuse();
    std::ranges::copy(values_of(shuffle->getOperand(1)), std::back_inserter(both));
    for (const int index : shuffle->getShuffleMask()) chosen.push_back(both[std::max(index, 0)]);
    return chosen;
  }
  std::vector<unsigned> path;
  if (const auto* reading = llvm::dyn_cast<llvm::ExtractValueInst>(&instruction))
    path = reading->getIndices();
  if (const auto* writing = llvm::dyn_cast<llvm::InsertValueInst>(&instruction)) path = writing->getIndices();
  if (llvm::isa<llvm::ExtractElementInst, llvm::InsertElementInst>(instruction)) {
    const auto* index =
        llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(instruction.getNumOperands() - 1));
    if (index != nullptr && index->getValue().ult(element_count(instruction.getOperand(0)->getType())))
      path.push_back(index->getZExtValue());
  }
  if (path.empty()) throw refuse();
  Values whole = values_of(instruction.getOperand(0));
  llvm::Type* type = instruction.getOperand(0)->getType();
  auto first = whole.begin();
  for (const unsigned index : path) {
    for (unsigned k = 0; k < index; ++k)
      first += pieces_of(element_of(type, k, layout_).first, layout_).size();
    type = element_of(type, index, layout_).first;
  }
  if (llvm::isa<llvm::ExtractValueInst, llvm::ExtractElementInst>(instruction))
    return {first, first + pieces_of(type, layout_).size()};
  std::ranges::copy(values_of(instruction.getOperand(1)), first);
  return whole;
}

Edge Translator::edge_to(const llvm::BasicBlock* target) {
  Edge edge{blocks_.at(target)};
  for (const llvm::PHINode& phi : target->phis()) {
    std::ranges::copy(values_of(phi.getIncomingValueForBlock(current_)), std::back_inserter(edge.arguments));
  }
  return edge;
}

void Translator::translate_exit(const llvm::Instruction& exit) {
  if (const auto* branch = llvm::dyn_cast<llvm::BranchInst>(&exit)) {
    if (branch->isUnconditional()) return builder_.leave({edge_to(branch->getSuccessor(0))});
    return builder_.leave({edge_to(branch->getSuccessor(0)), edge_to(branch->getSuccessor(1))},
                          {Op::Ne, value_of(branch->getCondition()), Value::number(8, 0)});
  }
  if (const auto* choice = llvm::dyn_cast<llvm::SwitchInst>(&exit)) return translate_switch(*choice);
  if (llvm::isa<llvm::ReturnInst>(exit)) {
    if (exit.getNumOperands() > 0) builder_.block().returned = values_of(exit.getOperand(0));
    return after_ ? builder_.leave({{*after_}}) : builder_.leave({});
  }
  if (const auto* computed = llvm::dyn_cast<llvm::IndirectBrInst>(&exit)) {
    for (const llvm::BasicBlock* label : computed->successors()) {
      builder_.leave_if({Op::Eq, value_of(computed->getAddress()), linkage_.globals.pointer_to(*label)},
                        edge_to(label));
    }
  } else if (llvm::isa<llvm::CallBrInst>(exit)) {
    translate_call(llvm::cast<llvm::CallBase>(exit));
  }
  const auto* last = llvm::dyn_cast_or_null<llvm::CallBase>(exit.getPrevNode());
  if (last == nullptr || !last->doesNotReturn() || builder_.block().code.empty() ||
      builder_.block().code.back().op != Op::Assert) {
    builder_.fault(
        "control came to a place that cannot be reached, such as the end of a function that must return a "
        "value");
  }
  builder_.leave({});
}

/// Neighbouring cases that share their code take one test.
void Translator::translate_switch(const llvm::SwitchInst& choice) {
  const Values subject = values_of(choice.getCondition());
  if (subject.size() > 1) throw Unsupported("a switch works only on integers of up to 64 bits");
  std::map<uint64_t, const llvm::BasicBlock*> cases;
  for (const auto& one : choice.cases()) cases[one.getCaseValue()->getZExtValue()] = one.getCaseSuccessor();
  for (auto run = cases.begin(); run != cases.end();) {
    const auto [low, target] = *run;
    uint64_t more = 0;
    for (++run; run != cases.end() && run->first == low + more + 1 && run->second == target; ++run) ++more;
    const unsigned width = subject[0].width;
    builder_.leave_if(
        more == 0 ? Comparison{Op::Eq, subject[0], Value::number(width, low)}
                  : Comparison{Op::Lte, builder_.apply(Op::Sub, subject[0], low), Value::number(width, more)},
        edge_to(target));
  }
  builder_.leave({edge_to(choice.getDefaultDest())});
}

void Translator::translate_note(const llvm::DbgVariableRecord& record) {
  const auto variable = record.getDebugLoc().getInlinedAt() == nullptr
                            ? linkage_.debug.number_of(record.getVariable())
                            : std::nullopt;
  if (!variable) return;
  const auto fragment = record.getExpression()->getFragmentInfo();
  const llvm::Value* value =
      record.getNumVariableLocationOps() == 1 ? record.getVariableLocationOp(0) : nullptr;
  const auto* global = llvm::dyn_cast_or_null<llvm::GlobalVariable>(value);
  const bool is_known = !record.isKillLocation() &&
                        record.getExpression()->getNumElements() == (fragment ? 3 : 0) && value != nullptr &&
                        (values_.contains(value) || llvm::isa<llvm::ConstantData>(value) ||
                         (global != nullptr && linkage_.globals.has_address(*global)));
  Instruction note{.target = *variable,
                   .text = record.getVariable()->getName().str(),
                   .kind = Instruction::Kind::ValueNote};
  if (record.getType() == llvm::DbgVariableRecord::LocationType::Declare) {
    if (!is_known || fragment) return;
    note.kind = Instruction::Kind::AddressNote;
  }
  if (!is_known) {
    if (!fragment) builder_.add(note);
    return;
  }
  const Values values = values_of(value);
  const std::vector<Piece> pieces = pieces_of(value->getType(), layout_);
  for (size_t k = 0; k < values.size(); ++k) {
    note.operands = {values[k]};
    if (fragment || values.size() > 1)
      note.piece = {(fragment ? fragment->OffsetInBits : 0) + pieces[k].offset, pieces[k].bits};
    builder_.add(note);
  }
}

}  // namespace lutra::compiler
