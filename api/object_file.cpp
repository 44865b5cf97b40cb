#include "api/object_file.h"

#include <algorithm>
#include <array>
#include <memory>
#include <type_traits>
#include <utility>

#include "api/version_1.h"
#include "isa/debug_info.h"
#include "lutra/error.h"

namespace lutra::api {
namespace {

/// In version 1 an index had at most 16 bits, so an offset was cut to this.
constexpr int64_t kLargestOffsetOfVersion1 = 65'536;

/// Reads or writes, as `Stream` is a reader or a writer, so that each layout is described once. A writer
/// changes nothing.
template <class Stream>
class ObjectCoder {
  static constexpr bool kReads = std::is_same_v<Stream, files::Reader>;
  template <class T>
  using Ref = std::conditional_t<kReads, T&, const T&>;

 public:
  explicit ObjectCoder(Stream& stream, bool is_version_1 = false)
      : stream_(stream), is_version_1_(is_version_1) {}

  void behaviour(Ref<isa::Object> object) {
    all(object.code, object.variables, object.functions);
    if (!is_version_1_) all(object.registers, object.messages, object.default_bound);
  }

  template <class... Items>
  void all(Items&... items) {
    (code(items), ...);
  }

 private:
  /// A number that is stored in another width than it has.
  template <class Stored, class Value>
  void as(Value& value) {
    if constexpr (kReads) {
      value = stream_.template read<Stored>();
    } else {
      stream_.template write<Stored>(static_cast<Stored>(value));
    }
  }

  template <class Stored, class Values>
  void list_as(Values& values) {
    if constexpr (kReads) values.resize(stream_.read_count(sizeof(Stored)));
    if constexpr (!kReads) stream_.template write<uint32_t>(values.size());
    for (auto& value : values) as<Stored>(value);
  }

  template <class Value>
    requires files::Number<std::remove_const_t<Value>>
  void code(Value& value) {
    as<std::remove_const_t<Value>>(value);
  }

  void code(Ref<bool> flag) {
    if constexpr (kReads) flag = stream_.read_flag();
    if constexpr (!kReads) stream_.write_flag(flag);
  }

  void code(Ref<std::string> text) {
    if constexpr (kReads) text = stream_.read_string();
    if constexpr (!kReads) stream_.write_string(text);
  }

  /// The list grows only as its items are found, so a false count allocates nothing.
  template <class Item>
  void code(std::vector<Item>& items) {
    for (uint32_t left = stream_.read_count(1); left > 0; --left) code(items.emplace_back());
  }
  template <class Item>
  void code(const std::vector<Item>& items) {
    stream_.template write<uint32_t>(items.size());
    for (const Item& item : items) code(item);
  }

  template <class Item>
  void code(std::optional<Item>& item) {
    if (stream_.read_flag()) code(item.emplace());
  }
  template <class Item>
  void code(const std::optional<Item>& item) {
    stream_.write_flag(item.has_value());
    if (item) code(*item);
  }

  void code(Ref<isa::Operand> operand) {
    all(operand.kind, operand.width);
    if (is_version_1_) return as<uint16_t>(operand.value);
    if (operand.kind != isa::Operand::Kind::None) code(operand.value);
  }

  void code(Ref<isa::Instruction> instruction) {
    all(instruction.op, instruction.destination);
    for (auto& source : instruction.sources) code(source);
    code(instruction.target);
    if (!is_version_1_) {
      code(instruction.offset);
    } else if constexpr (kReads) {
      as<int32_t>(instruction.offset);
    } else {
      as<int32_t>(std::clamp(instruction.offset, -kLargestOffsetOfVersion1, kLargestOffsetOfVersion1));
    }
    auto& location = instruction.location;
    all(instruction.bound, instruction.backend, location.file, location.line, location.column,
        location.main_line);
  }

  void code(Ref<isa::Variable> variable) {
    all(variable.name, variable.type, variable.storage, variable.is_array, variable.length);
    const unsigned width = is_version_1_ ? 16 : width_of(variable.type);
    if (width == 8) list_as<uint8_t>(variable.values);
    if (width == 16) list_as<uint16_t>(variable.values);
    if (width == 32) list_as<uint32_t>(variable.values);
    if (width == 64) list_as<uint64_t>(variable.values);
    if (!is_version_1_) code(variable.notation);
  }

  void code(Ref<Notation> notation) {
    std::vector<std::pair<uint32_t, Scale>> copy(notation.element_scales.begin(),
                                                 notation.element_scales.end());
    Ref<decltype(copy)> element_scales = copy;
    all(notation.dimensions, notation.scale, element_scales, notation.clamps, notation.labels,
        notation.headings);
    if constexpr (kReads) notation.element_scales.insert(copy.begin(), copy.end());
  }

  void code(Ref<std::pair<uint32_t, Scale>> pair) { all(pair.first, pair.second); }
  void code(Ref<Dimension> dimension) { all(dimension.length, dimension.part); }
  void code(Ref<Scale> scale) { all(scale.step, scale.offset); }
  void code(Ref<Label> label) { all(label.name, label.bits); }
  void code(Ref<isa::Function> function) {
    all(function.name, function.result, function.parameters, function.values);
  }
  void code(Ref<isa::NamedRegister> named) { all(named.name, named.type); }
  void code(Ref<isa::Symbol> symbol) { all(symbol.name, symbol.kind, symbol.value, symbol.from); }
  void code(Ref<isa::SourceFile> file) { all(file.name, file.text); }

  void code(Ref<isa::DebugInfo> debug) {
    all(debug.types, debug.scopes, debug.variables, debug.bindings, debug.scope_at);
  }
  void code(Ref<isa::DebugType> type) {
    using Shape = decltype(isa::DebugType::shape);
    size_t kind = type.shape.index();
    as<uint8_t>(kind);
    if constexpr (kReads) {
      stream_.require(kind < std::variant_size_v<Shape>, "a debug type of an unknown kind");
      type.shape = std::array<Shape, 4>{isa::DebugType::Scalar{}, isa::DebugType::Pointer{},
                                        isa::DebugType::Array{}, isa::DebugType::Structure{}}[kind];
    }
    code(type.name);
    std::visit([this](auto& shape) { this->code(shape); }, type.shape);
  }
  void code(Ref<isa::DebugType::Scalar> scalar) { all(scalar.type, scalar.labels); }
  void code(Ref<isa::DebugType::Pointer> pointer) { all(pointer.target); }
  void code(Ref<isa::DebugType::Array> array) { all(array.element, array.length); }
  void code(Ref<isa::DebugType::Structure> structure) { all(structure.bytes, structure.members); }
  void code(Ref<isa::DebugType::Member> member) {
    all(member.name, member.type, member.bit_offset, member.bit_width);
  }
  void code(Ref<isa::DebugScope> scope) {
    all(scope.function, scope.parent, scope.call_file, scope.call_line);
  }
  void code(Ref<isa::DebugVariable> variable) { all(variable.name, variable.type, variable.scope); }
  void code(Ref<isa::DebugBinding> binding) {
    all(binding.kind, binding.variable, binding.position, binding.on_arrival, binding.operand,
        binding.bit_offset, binding.bits);
  }

  Stream& stream_;
  bool is_version_1_;
};

bool fits_version_1(const isa::Object& object) {
  const auto is_old_type = [](Type type) { return type <= Type::Q8_8; };
  const auto is_old_instruction = [](const isa::Instruction& instruction) {
    return instruction.op <= isa::Op::Assert &&
           std::ranges::all_of(instruction.sources,
                               [](const isa::Operand& source) { return source.width <= 16; });
  };
  const auto is_old_variable = [&](const isa::Variable& variable) {
    return is_old_type(variable.type) && variable.length <= kLargestOffsetOfVersion1 &&
           variable.notation == Notation{};
  };
  return object.registers.empty() && !object.default_bound &&
         std::ranges::all_of(object.code, is_old_instruction) &&
         std::ranges::all_of(object.variables, is_old_variable);
}

}  // namespace

void write_object(files::Writer& writer, const isa::Object& object) {
  ObjectCoder coder(writer);
  coder.behaviour(object);
  coder.all(object.symbols, object.files);
  writer.write_flag(object.debug != nullptr);
  if (object.debug) coder.all(*object.debug);
}

isa::Object read_object(files::Reader& reader) {
  isa::Object object;
  ObjectCoder coder(reader, reader.version() == 1);
  coder.behaviour(object);
  coder.all(object.symbols, object.files);
  if (reader.version() > 1 && reader.read_flag()) {
    isa::DebugInfo debug;
    coder.all(debug);
    object.debug = std::make_shared<const isa::DebugInfo>(std::move(debug));
  }
  reader.expect_end();
  try {
    isa::verify(object);
  } catch (const ProgramError& error) {
    throw FileError(reader.name() + ": " + error.what());
  }
  if (const char* fault = object.debug ? isa::fault_in(*object.debug, object) : nullptr) reader.fail(fault);
  return object;
}

files::Digest digest_of(const isa::Object& object) {
  std::vector<uint8_t> bytes;
  files::Writer writer(bytes, files::Kind::Object, {});
  const bool is_version_1 = fits_version_1(object);
  ObjectCoder(writer, is_version_1).behaviour(object);
  const files::Digest checksum = writer.commit();
  return is_version_1 ? stamp_as_version_1(bytes) : checksum;
}

void write_notation(files::Writer& writer, const Notation& notation) { ObjectCoder(writer).all(notation); }

Notation read_notation(files::Reader& reader) {
  Notation notation;
  ObjectCoder(reader).all(notation);
  return notation;
}

}  // namespace lutra::api
