#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <variant>
#include <vector>

#include "isa/object.h"
#include "lutra/backend.h"
#include "vm/facts.h"
#include "vm/flat_map.h"
#include "vm/weigher.h"

namespace lutra::vm {

/// A tagged handle. A secret is the number of the node that computes it, plus `kFirstNode`. A public integer
/// below `kFirstConstant` is itself, and any other is made by `Graph::constant` and read by `Graph::bits_of`.
using Value = uint32_t;
inline constexpr Value kFirstConstant = 1U << 30, kFirstNode = 1U << 31;
constexpr bool is_secret(Value value) { return value >= kFirstNode; }

/// The results of a table by index. Their number is a power of two, and higher bits of the index are ignored.
using TableValues = std::shared_ptr<const isa::Elements>;

/// What a node does. It yields a word or a page, which is up to 256 bytes of an array. Where a page is an
/// operand, the public 0 is a page with nothing in it.
namespace operation {

/// The page whose first byte is `byte` of an input file's record.
struct Source {
  uint32_t file, byte, bytes;
  bool operator==(const Source&) const = default;
};
/// A live value of the previous window.
struct Carried {
  uint32_t index;
  bool operator==(const Carried&) const = default;
};
/// (x, y, z), with the public 0 where the instruction has no operand.
struct Apply {
  isa::Signature signature;
  bool operator==(const Apply&) const = default;
};
/// (high, low): the two parts of the index.
struct LookUp {
  uint32_t table;
  std::array<uint8_t, 2> widths;
  bool operator==(const LookUp&) const = default;
};
/// (page)
struct Element {
  uint32_t byte;
  bool operator==(const Element&) const = default;
};
/// (position, pages...)
struct Load {
  uint32_t first_page;
  uint8_t position_width;
  bool operator==(const Load&) const = default;
};
/// (position, inside, value, pages...). Its new pages are read by `Part`.
struct Store {
  uint32_t first_page;
  uint8_t position_width, element_width;
  bool operator==(const Store&) const = default;
};
/// (store)
struct Part {
  uint32_t index;
  bool operator==(const Part&) const = default;
};
/// (page, then a word for each place)
struct Patch {
  struct Place {
    uint32_t byte;
    uint8_t width;
    bool operator==(const Place&) const = default;
  };
  uint32_t bytes;
  std::vector<Place> places;
  bool operator==(const Patch&) const = default;
};
/// (condition, page, page)
struct SelectPage {
  bool operator==(const SelectPage&) const = default;
};

using Any = std::variant<Source, Carried, Apply, LookUp, Element, Load, Store, Part, Patch, SelectPage>;

}  // namespace operation

struct Node {
  operation::Any operation;
  uint8_t width = 0;  ///< 0 for pages.
  std::vector<Value> operands;
  /// They hold on every path that uses the result. Off those paths, any bits will do for it.
  Facts facts;
  Backend backend = Backend::Auto;
  uint32_t line = 0;  ///< Of the first instruction that needed it.

  template <class Operation>
  const Operation* as() const {
    return std::get_if<Operation>(&operation);
  }
  /// Null unless it is an instruction.
  const isa::Signature* signature() const {
    return as<operation::Apply>() ? &as<operation::Apply>()->signature : nullptr;
  }
  bool is(isa::Op op) const { return signature() && signature()->op == op; }
  bool adds_or_subtracts() const { return is(isa::Op::Add) || is(isa::Op::Sub); }
  /// Whether it is an instruction or a look-up: a word that its operands decide.
  bool is_function() const { return as<operation::Apply>() || as<operation::LookUp>(); }
  /// Whether a backend evaluates it; the others only name or move values.
  bool computes() const;
  /// Whether it is an instruction that only rearranges bits, and so needs no table.
  bool is_wiring() const;
  /// 0 for a page, or for an operand that is not there.
  uint8_t operand_width(size_t place) const;
};

constexpr size_t index_of(Value secret) { return secret - kFirstNode; }

/// The secret part of a window of a run. Operands come before their users, and equal nodes are one.
class Graph {
 public:
  /// Where the nodes that follow come from.
  void set_origin(uint32_t line, Backend backend) { line_ = line, backend_ = backend; }

  Value add(Node node);
  Value constant(uint64_t bits);
  uint64_t bits_of(Value constant) const {
    return constant < kFirstConstant ? constant : constants_[constant - kFirstConstant];
  }
  /// Public if the operands are.
  Value apply(const isa::Signature& signature, Value x, Value y = 0, Value z = 0, const Facts& facts = {});
  Value apply(isa::Op op, uint8_t width, Value x, Value y) {
    return apply({op, width, {width, width}}, x, y);
  }
  /// What two paths hold when they meet; `condition` is a secret byte.
  Value select(Value condition, uint8_t width, Value yes, Value no);
  Value look_up(const TableValues& table, const isa::Signature& widths, Value x, Value y = 0,
                const Facts& facts = {});
  Value element(Value page, uint32_t byte, uint8_t width, const Facts& facts = {});

  /// The page whose first byte is `byte` of an input file's record.
  Value source(uint32_t file, uint32_t byte, uint32_t bytes);
  /// Live value `index` of the previous window; a width of 0 is a page.
  Value carried(uint32_t index, uint8_t width, const Facts& facts = {});

  /// An element of consecutive pages, at a secret position that is counted from the start of page 0.
  struct Access {
    Value position = 0;
    uint8_t position_width = 16;
    uint8_t width = 8;  ///< Of an element.
    uint32_t first_page = 0;
    std::vector<Value> pages;
  };
  Value load(const Access& access, const Facts& facts = {});
  /// The pages after `value` is stored, which happens only if the byte `inside` is not 0.
  std::vector<Value> store(const Access& access, Value inside, Value value);

  struct Placed {
    uint32_t byte = 0;
    uint8_t width = 8;
    Value value = 0;
  };
  /// `page`, which may be the empty 0, with some words replaced. The result holds `bytes` bytes.
  Value patch(Value page, uint32_t bytes, std::span<const Placed> words);
  Value select_page(Value condition, Value yes, Value no);

  /// For a node that more paths have come to use.
  void widen_facts(Value secret, const Facts& facts) {
    nodes_[index_of(secret)].facts = join(nodes_[index_of(secret)].facts, facts);
  }

  /// A node of `other`, from the same line, on `operands` of this graph.
  Value copy(const Graph& other, const Node& node, std::vector<Value> operands);
  /// 0 for a page.
  uint8_t width_of(Value secret) const { return (*this)[secret].width; }

  const std::vector<Node>& nodes() const { return nodes_; }
  const Node& operator[](Value secret) const { return nodes_[index_of(secret)]; }
  const TableValues& table(uint32_t index) const { return tables_[index]; }
  /// Roughly in proportion to the time that the nodes will take.
  uint64_t weight() const { return weigher_.total(); }

 private:
  uint32_t number_of(const TableValues& table);

  std::vector<Node> nodes_;
  FlatMap<Value> by_hash_;
  std::vector<uint64_t> constants_;
  std::unordered_map<uint64_t, Value> constant_handles_;
  std::vector<TableValues> tables_;
  std::unordered_map<const isa::Elements*, uint32_t> tables_by_address_;
  FlatMap<uint32_t> tables_by_hash_;
  Weigher weigher_;
  uint32_t line_ = 0;
  Backend backend_ = Backend::Auto;
};

/// A graph and what is wanted from it.
struct Window {
  Graph graph;
  std::vector<Value> live;   ///< What the next window carries.
  std::vector<Value> pages;  ///< What goes into a file.
};

}  // namespace lutra::vm
