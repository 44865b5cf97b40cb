#pragma once

#include <algorithm>
#include <initializer_list>
#include <memory>
#include <ranges>
#include <string>
#include <vector>

#include "files/container.h"
#include "files/contents.h"

namespace lutra::files {

/// A cursor over the payload of a container whose size, checksum, kind and version have been checked.
/// A checksum does not make the contents honest, so every read is bounded by what is left. Copies are
/// cheap and independent. Every failure is a `FileError` that starts with the file's name.
class Reader {
 public:
  /// Takes any of `kinds`, or any known kind if the list is empty.
  explicit Reader(const std::string& path, std::initializer_list<Kind> kinds = {});
  explicit Reader(std::shared_ptr<const Contents> contents, std::initializer_list<Kind> kinds = {});
  Reader(std::vector<uint8_t> bytes, std::string name, std::initializer_list<Kind> kinds = {});

  const std::string& name() const { return contents_->name(); }
  const Contents& contents() const { return *contents_; }
  Kind kind() const { return header_.kind; }
  uint16_t version() const { return header_.version; }
  const KeyId& key() const { return header_.key; }
  const Digest& checksum() const { return checksum_; }
  uint64_t remaining() const { return end_ - position_; }

  void expect_kind(std::initializer_list<Kind> kinds) const;
  /// Refuses a file made under another key than `key`, which `owner` names in the message.
  void expect_key(const KeyId& key, std::string_view owner) const;
  /// Call before allocating for `count` things that take at least `bytes_each` in the file.
  void expect_room(uint64_t count, uint64_t bytes_each = 1) const;
  void expect_end() const;
  /// Refuses the file as "NAME: invalid contents: CAUSE".
  [[noreturn]] void fail(std::string_view cause) const;
  void require(bool condition, std::string_view cause) const {
    if (!condition) fail(cause);
  }

  /// Moves past the next bytes, which can still be read through what it returns.
  Region take(uint64_t count);
  std::vector<uint8_t> read_bytes(uint64_t count) { return read_vector<uint8_t>(count); }

  template <Number T>
  T read() {
    T value;
    read_span(std::span(&value, 1));
    return value;
  }
  bool read_flag();
  template <class Enum>
  Enum read_enum(Enum last, std::string_view cause) {
    const auto value = read<Enum>();
    require(value <= last, cause);
    return value;
  }
  /// Fills `values`.
  template <std::ranges::contiguous_range Range>
    requires Number<std::ranges::range_value_t<Range>>
  void read_span(Range&& values) {
    read_into({reinterpret_cast<uint8_t*>(std::data(values)),
               std::size(values) * sizeof(std::ranges::range_value_t<Range>)});
  }
  /// A 32-bit count of things that take at least `bytes_each`, all of which the file has room for.
  uint32_t read_count(uint64_t bytes_each);
  template <Number T>
  std::vector<T> read_vector() {
    return read_vector<T>(read_count(sizeof(T)));
  }
  /// For elements that were written with no count.
  template <Number T>
  std::vector<T> read_vector(uint64_t count) {
    expect_room(count, sizeof(T));
    std::vector<T> values(count);
    read_span(values);
    return values;
  }
  std::string read_string();

 private:
  [[noreturn]] void refuse(std::string_view cause) const;
  void read_into(std::span<uint8_t> bytes);
  void check_frame();
  void check_sum();
  void check_format() const;

  std::shared_ptr<const Contents> contents_;
  Header header_;
  Digest checksum_ = {};
  uint64_t position_ = sizeof(Header);  ///< In the file.
  uint64_t end_ = 0;
  /// Bytes from `ahead_start_` on, so that a small read from disk needs no system call.
  std::shared_ptr<const std::vector<uint8_t>> ahead_;
  uint64_t ahead_start_ = 0;
};

}  // namespace lutra::files
