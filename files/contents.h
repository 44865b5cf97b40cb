#pragma once

#include <cstdint>
#include <ctime>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "files/descriptor.h"

namespace lutra::files {

/// The bytes that a file had when it was opened, or bytes in memory. A pipe or a small file is read at once.
/// A large one is read as it is needed, and never mapped, since another process may write to it or cut it
/// short. Any thread may read. Every failure is a `FileError`.
class Contents {
 public:
  explicit Contents(std::string path);
  Contents(std::vector<uint8_t> bytes, std::string name);
  Contents(const Contents&) = delete;
  Contents& operator=(const Contents&) = delete;
  ~Contents();

  const std::string& name() const { return name_; }
  uint64_t size() const { return size_; }
  bool is_in_memory() const { return !file_; }

  /// Fills `into` from within the contents, or fails if the file has been written to since it was opened.
  void read(uint64_t offset, std::span<uint8_t> into) const;
  /// Copies of the whole.
  std::vector<uint8_t> bytes() const;
  std::string text() const;

 private:
  void read_pipe();

  std::string name_;
  std::vector<uint8_t> owned_;
  Descriptor file_;
  uint64_t size_ = 0;
  timespec modified_ = {};
};

/// A part of some contents, to be read later.
struct Region {
  std::shared_ptr<const Contents> contents;
  uint64_t start = 0;

  void read(uint64_t offset, std::span<uint8_t> into) const { contents->read(start + offset, into); }
};

}  // namespace lutra::files
