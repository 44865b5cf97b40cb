#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lutra::files {

/// The bytes of a file or of memory, read-only. A regular file is mapped; a pipe is read to its end.
class Contents {
 public:
  /// Throws `FileError` if the file cannot be read.
  explicit Contents(std::string path);
  Contents(std::vector<uint8_t> bytes, std::string name);
  Contents(const Contents&) = delete;
  Contents& operator=(const Contents&) = delete;
  ~Contents();

  const std::string& name() const { return name_; }
  std::span<const uint8_t> bytes() const { return bytes_; }
  std::string_view text() const { return {reinterpret_cast<const char*>(bytes_.data()), bytes_.size()}; }

  /// Says that `part` of the bytes need not stay in memory. They can still be read.
  void release(std::span<const uint8_t> part) const;

 private:
  void read_to_end(int descriptor);

  std::string name_;
  std::vector<uint8_t> owned_;
  void* mapping_ = nullptr;
  std::span<const uint8_t> bytes_;
};

}  // namespace lutra::files
