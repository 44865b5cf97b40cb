#pragma once

#include <array>
#include <bit>
#include <optional>
#include <unordered_map>

#include "vm/trace/datum.h"

namespace lutra::vm {

/// The graph that a tracer is building, and its secrets' places in it. Nothing that is known of a secret
/// depends on whether it has a node, so a run takes the same steps however it is cut into windows.
class Recorder {
 public:
  struct Options {
    bool records = true;
    bool facts = true;
    bool addresses = false;  ///< Whether the program has any.
    /// It will never record, and has no facts, so one secret is as good as another of its width.
    bool only_secrecy = false;
  };

  explicit Recorder(Options options);

  bool records() const { return options_.records; }
  bool keeps_facts() const { return options_.facts; }
  bool tells_secrets_apart() const { return !options_.only_secrecy; }
  /// Whether new secrets get their `ByteFunction`.
  bool follows_bytes() const { return follows_bytes_; }
  void follow_bytes(bool follows) { follows_bytes_ = follows; }
  bool may_be_address(unsigned width) const { return options_.addresses && width == 64; }
  Graph& graph() { return graph_; }
  const Graph& graph() const { return graph_; }

  /// The first of `count` new identities.
  uint64_t reserve(uint64_t count) { return std::exchange(next_identity_, next_identity_ + count); }

  /// A new secret, with `node` if one is given; or public bits, if the facts leave only those.
  Datum make(unsigned width, const Knowledge& known, std::optional<Value> node = std::nullopt,
             Origin origin = {});
  /// A new secret of which nothing is known, with no node.
  Datum unknown(unsigned width) {
    return unknown_[std::countr_zero(width / 8)].sibling(options_.only_secrecy ? 0 : reserve(1));
  }
  /// The same secret, with a node of its own.
  Datum with_node(const Datum& secret, Value node) const;

  bool has_node(const Datum& datum) const {
    return !datum.is_secret() || datum.secret().graph == graph_number_ || datum.secret().input.width != 0 ||
           datum.is_unset();
  }
  /// Whether it is a node that the next graph could not read from the input files.
  bool needs_carrying(const Datum& datum) const;
  Value node_of(const Datum& datum);

  /// Ends the graph, and starts another. Secrets have no node there until they are carried.
  Graph turn_over();
  void start_recording() { options_.records = true; }
  /// Between `turn_over` and the first new node: gives a value of the ended `window` a place in the new
  /// graph.
  void carry(Window& window, Value& value);
  void carry(Window& window, const Datum& datum);

 private:
  Options options_;
  bool follows_bytes_ = false;
  Graph graph_;
  uint32_t graph_number_ = 1;
  uint64_t next_identity_ = 1;
  std::unordered_map<Value, Value> carried_;
  std::array<Datum, 4> unknown_;  ///< By width: the sibling of all secrets that have no facts and no node.
};

}  // namespace lutra::vm
