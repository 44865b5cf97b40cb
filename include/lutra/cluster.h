#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace lutra {

/// The processes that share out the records of one run, and the means to reach them. The command has one on
/// MPI. A run calls it from one thread at a time. Between any two ranks, messages must arrive in the order
/// sent.
class Cluster {
 public:
  struct Message {
    unsigned sender = 0;
    std::vector<uint8_t> bytes;
  };

  virtual ~Cluster() = default;

  virtual unsigned rank() const = 0;  ///< From 0.
  virtual unsigned size() const = 0;
  /// May wait until `rank` polls.
  virtual void send(unsigned rank, std::span<const uint8_t> bytes) = 0;
  /// A message that has arrived, if there is one. Does not wait.
  virtual std::optional<Message> poll() = 0;
};

}  // namespace lutra
