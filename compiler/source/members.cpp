#include "compiler/source/members.h"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>

#include "isa/object.h"

namespace lutra::compiler {
namespace {

constexpr size_t kMaxMembers = 4096;

std::optional<Type> type_of_number(CXType type) {
  const auto integer = [&](char sign) {
    return type_named(fmt::format("{}{}", sign, 8 * clang_Type_getSizeOf(type)));
  };
  if (type.kind == CXType_Bool) return Type::Bool;
  if (type.kind == CXType_Char_S || type.kind == CXType_Char_U) return Type::Char;
  if (type.kind == CXType_Float) return Type::F32;
  if (type.kind == CXType_Double) return Type::F64;
  // libclang lists the unsigned integers, and then the signed.
  if (type.kind >= CXType_UChar && type.kind <= CXType_ULongLong) return integer('u');
  if (type.kind >= CXType_SChar && type.kind <= CXType_LongLong) return integer('i');
  return std::nullopt;
}

class MemberFinder {
 public:
  MemberFinder(const Job& job, Parameter& parameter) : job_(job), parameter_(parameter) {}

  void add(CXType written, Member path) {
    const CXType type = clang_getCanonicalType(written);
    if (type.kind == CXType_ConstantArray) return add_array(type, std::move(path));
    if (type.kind == CXType_IncompleteArray) return;
    if (type.kind == CXType_Record) return add_record(type, path);
    const bool is_enumeration = type.kind == CXType_Enum;
    const CXCursor declaration = clang_getTypeDeclaration(type);
    const auto number = type_of_number(
        is_enumeration ? clang_getCanonicalType(clang_getEnumDeclIntegerType(declaration)) : type);
    if (!number) {
      fail(fmt::format(
          "'{}' has the type '{}', which cannot be an input or an output; use numbers, and arrays "
          "and structures of them",
          path.name, text_of(clang_getTypeSpelling(written))));
    }
    path.type = *number;
    if (is_enumeration) add_labels(declaration, path);
    if (!isa::is_variable_name(path.name)) {
      fail(fmt::format("'{}' cannot name an input or an output; use only ASCII letters, digits and _",
                       path.name));
    }
    if (path.length() > isa::kMaxArrayLength) {
      fail(fmt::format("'{}' has more than the limit of {} elements", path.name, isa::kMaxArrayLength));
    }
    if (parameter_.members.size() == kMaxMembers) {
      fail(fmt::format("'{}' has more than the limit of {} members; use arrays", parameter_.name,
                       kMaxMembers));
    }
    parameter_.members.push_back(std::move(path));
  }

 private:
  [[noreturn]] void fail(std::string_view message) const { job_.fail(parameter_.position, message); }

  void add_array(CXType type, Member path) {
    const CXType element = clang_getArrayElementType(type);
    if (clang_Type_getSizeOf(type) == 0) return;
    const Dimension dimension{static_cast<uint32_t>(clang_getArraySize(type)),
                              static_cast<uint32_t>(std::ranges::count(path.name, '.'))};
    path.extents.push_back({dimension, static_cast<uint64_t>(clang_Type_getSizeOf(element))});
    add(element, std::move(path));
  }

  static void add_labels(CXCursor enumeration, Member& member) {
    if (member.type == Type::Char || member.type == Type::Bool) member.type = Type::U8;
    for (const CXCursor constant : children_of(enumeration)) {
      if (constant.kind != CXCursor_EnumConstantDecl) continue;
      const Label label{spelling_of(constant), clang_getEnumConstantDeclUnsignedValue(constant) &
                                                   isa::all_ones(width_of(member.type))};
      // Labels are given in any letter case.
      const auto is_alike = [&](const Label& other) {
        return ::strcasecmp(other.name.c_str(), label.name.c_str()) == 0;
      };
      if (std::ranges::none_of(member.labels, is_alike)) member.labels.push_back(label);
    }
  }

  /// libclang does not tell where a base class lies. A lone one with no virtual functions comes first.
  void add_bases(CXCursor declaration, const Member& path) {
    const size_t before = parameter_.members.size();
    for (const CXCursor child : children_of(declaration)) {
      const bool is_base = child.kind == CXCursor_CXXBaseSpecifier;
      if (clang_CXXMethod_isVirtual(child) != 0 || clang_isVirtualBase(child) != 0 ||
          (is_base && parameter_.members.size() > before)) {
        fail(
            fmt::format("'{}' has virtual functions or several base classes, so it cannot be an input or an "
                        "output; pass a plain structure",
                        path.name));
      }
      if (is_base) add(clang_getCursorType(child), path);
    }
  }

  void add_record(CXType type, const Member& path) {
    const CXCursor declaration = clang_getTypeDeclaration(type);
    const size_t before = parameter_.members.size();
    add_bases(declaration, path);
    std::vector<CXCursor> fields = fields_of(type);
    const bool starts_late = !fields.empty() && clang_Cursor_getOffsetOfField(fields[0]) > 0;
    if (parameter_.members.size() == before &&
        (starts_late || (fields.empty() && clang_Type_getSizeOf(type) > 1))) {
      fail(fmt::format(
          "'{}' has the type '{}', which cannot be an input or an output; pass an array or a plain "
          "structure",
          path.name, text_of(clang_getTypeSpelling(type))));
    }
    if (declaration.kind == CXCursor_UnionDecl && !fields.empty()) {
      fields = {std::ranges::max(
          fields, {}, [](CXCursor field) { return clang_Type_getSizeOf(clang_getCursorType(field)); })};
    }
    for (const CXCursor field : fields) {
      const CXType field_type = clang_getCursorType(field);
      const std::string name = spelling_of(field);
      Member member = path;
      member.bit_offset += clang_Cursor_getOffsetOfField(field);
      member.scale = mark_of(field, "scale").value_or(path.scale);
      if (clang_Cursor_isBitField(field) != 0) {
        if (name.empty()) continue;
        member.field_bits =
            std::min<unsigned>(clang_getFieldDeclBitWidth(field), 8 * clang_Type_getSizeOf(field_type));
      }
      // The elements of a std::array go by its own name.
      const bool is_nameless = name.empty() || name == "_M_elems" ||
                               clang_Cursor_isAnonymousRecordDecl(clang_getTypeDeclaration(field_type)) != 0;
      if (!is_nameless) member.name += "." + name;
      add(field_type, std::move(member));
    }
  }

  const Job& job_;
  Parameter& parameter_;
};

}  // namespace

void add_members(const Job& job, Parameter& parameter, CXType type, Member path) {
  MemberFinder(job, parameter).add(type, std::move(path));
}

}  // namespace lutra::compiler
