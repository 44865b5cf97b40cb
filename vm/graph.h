#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "isa/object.h"
#include "lutra/backend.h"
#include "vm/facts.h"

namespace lutra::vm {

/// A tagged handle. A secret is the number of the node that computes it, plus `kFirstNode`. A public integer
/// below `kFirstConstant` is itself, and any other is made by `Graph::constant` and read by `Graph::bits_of`.
using Value = uint32_t;
inline constexpr Value kFirstConstant = 1U << 30, kFirstNode = 1U << 31;
constexpr bool is_secret(Value value) { return value >= kFirstNode; }

/// The results of a table by index. Their number is a power of two, and higher bits of the index are ignored.
using TableValues = std::shared_ptr<const isa::Elements>;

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
  /// They hold on every path that uses the result. Off those paths, any bits will do for it.
  Facts facts;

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

  /// The same value in `next`, if it is an input's page or an element of one, which need not be carried.
  std::optional<Value> input_in(Graph& next, Value value) const;
  /// 0 for a page.
  uint8_t width_of(Value secret) const { return (*this)[secret].signature.width; }

  bool recording() const { return recording_; }
  const std::vector<Node>& nodes() const { return nodes_; }
  const Node& operator[](Value secret) const { return nodes_[secret - kFirstNode]; }
  const TableValues& table(uint32_t index) const { return tables_[index]; }
  /// Roughly in proportion to the time that the nodes will take.
  uint64_t weight() const { return weight_; }

 private:
  const Node* instruction_of(Value value) const;
  std::optional<Value> as_extreme(uint8_t width, Value condition, Value yes, Value no, const Facts& facts);
  std::optional<Value> as_sum(const isa::Signature& selection, Value condition, Value yes, Value no,
                              const Facts& facts);

  bool recording_ = true;
  std::vector<Node> nodes_;
  std::unordered_multimap<uint64_t, Value> by_hash_;
  std::vector<uint64_t> constants_;
  std::unordered_map<uint64_t, Value> constant_handles_;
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
