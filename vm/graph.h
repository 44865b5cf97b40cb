#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "isa/meaning.h"
#include "lutra/backend.h"

namespace lutra::vm {

/// A public integer, or a secret: the number of the node that computes it, plus `kFirstNode`.
using Value = uint32_t;
inline constexpr Value kFirstNode = 1 << 16;
constexpr bool is_secret(Value value) { return value >= kFirstNode; }

/// The results of a table by index; their number is a power of two.
using TableValues = std::shared_ptr<const std::vector<uint16_t>>;

/// One word-level operation. It yields a word of `signature.width` bits or, if that is 0, a page: up to
/// 256 bytes of an array. Where a page is an operand, the public 0 is a page with nothing in it.
struct Node {
  enum class Kind : uint8_t {
    Source,      ///< The page whose first byte is byte `b` of input file `a`; it holds `c` bytes.
    Carried,     ///< Live value `a` of the previous window.
    Apply,       ///< The instruction `signature`.
    LookUp,      ///< Table `a`, indexed by the operands' bits; the first operand is the highest.
    Element,     ///< The word at byte `a` of a page.
    Load,        ///< (index, pages...): the element at a secret index; the first page given is number `a`.
    Store,       ///< (index, in range, value, pages...): likewise; its new pages are read by `Part`.
    Part,        ///< Page `a` of those that a `Store` leaves.
    Patch,       ///< (page, then byte, width and value of each word to replace); it holds `c` bytes.
    SelectPage,  ///< (condition, page, page)
  };

  Kind kind = Kind::Apply;
  isa::Signature signature;
  std::vector<Value> operands;
  uint32_t a = 0, b = 0, c = 0;
  Backend backend = Backend::Auto;
  uint32_t line = 0;  ///< Of the first instruction that needed it.

  /// Whether a backend evaluates it; the others only name or move values.
  bool computes() const {
    using enum Kind;
    return kind == Apply || kind == LookUp || kind == Load || kind == Store || kind == SelectPage;
  }
};

/// The secret part of a stretch of a run. Operands come before their users, and equal nodes are one.
class Graph {
 public:
  /// A graph that does not record answers every request with one anonymous secret.
  Graph() = default;
  explicit Graph(bool recording) : recording_(recording) {}

  /// Where the nodes that follow come from.
  void set_origin(uint32_t line, Backend backend) { line_ = line, backend_ = backend; }

  Value add(Node node);
  /// Public if the operands are.
  Value apply(const isa::Signature& signature, Value x, Value y = 0, Value z = 0);
  Value apply(isa::Op op, uint8_t width, Value x, Value y) {
    return apply({op, width, {width, width}}, x, y);
  }
  /// What two paths hold when they meet; `condition` is a secret byte.
  Value select(Value condition, uint8_t width, Value yes, Value no);
  Value look_up(const TableValues& table, const isa::Signature& widths, Value x, Value y = 0);
  Value element(Value page, uint32_t byte, uint8_t width);

  bool recording() const { return recording_; }
  const std::vector<Node>& nodes() const { return nodes_; }
  const Node& operator[](Value secret) const { return nodes_[secret - kFirstNode]; }
  const TableValues& table(uint32_t index) const { return tables_[index]; }
  /// Roughly in proportion to the time that the nodes will take.
  uint64_t weight() const { return weight_; }

 private:
  const Node* instruction_of(Value value) const;
  std::optional<Value> as_extreme(uint8_t width, Value condition, Value yes, Value no);
  std::optional<Value> as_sum(const isa::Signature& selection, Value condition, Value yes, Value no);

  bool recording_ = true;
  std::vector<Node> nodes_;
  std::unordered_multimap<uint64_t, Value> by_hash_;
  std::vector<TableValues> tables_;
  uint64_t weight_ = 0;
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
