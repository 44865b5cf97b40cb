#include "files/reader.h"

#include <fmt/format.h>
#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/parallel_for.h>
#include <sodium.h>

#include "lutra/error.h"

namespace lutra::files {

Reader::Reader(const std::string& path, std::initializer_list<Kind> kinds)
    : Reader(std::make_shared<const Contents>(path), kinds) {}

Reader::Reader(std::vector<uint8_t> bytes, std::string name, std::initializer_list<Kind> kinds)
    : Reader(std::make_shared<const Contents>(std::move(bytes), std::move(name)), kinds) {}

Reader::Reader(std::shared_ptr<const Contents> contents, std::initializer_list<Kind> kinds)
    : contents_(std::move(contents)) {
  check_frame();
  check_sum();
  check_format();
  if (kinds.size() > 0) expect_kind(kinds);
}

void Reader::check_frame() {
  constexpr size_t kFrameBytes = sizeof(Header) + sizeof(Digest);
  const uint64_t size = contents_->size();
  if (size == 0) refuse("the file is empty");
  contents_->read(0, {reinterpret_cast<uint8_t*>(&header_), std::min<size_t>(size, sizeof header_)});
  if (header_.magic != kMagic) refuse("not a Lutra file, or its first bytes are damaged");
  if (size < kFrameBytes) refuse("the file is truncated: even its header is incomplete");
  const uint64_t present = size - kFrameBytes;
  if (present < header_.payload_bytes) {
    refuse(fmt::format("the file is truncated or damaged: {} bytes are missing",
                       header_.payload_bytes - present));
  }
  if (present > header_.payload_bytes) {
    refuse(fmt::format("the file is damaged: it has {} extra bytes", present - header_.payload_bytes));
  }
  end_ = position_ + present;
  contents_->read(end_, checksum_);
}

void Reader::check_sum() {
  std::vector<Digest> chunks((remaining() + kChunkBytes - 1) / kChunkBytes);
  const auto hash = [&](const tbb::blocked_range<size_t>& range) {
    std::vector<uint8_t> chunk;
    for (size_t index = range.begin(); index < range.end(); ++index) {
      chunk.resize(std::min<uint64_t>(remaining() - index * kChunkBytes, kChunkBytes));
      contents_->read(position_ + index * kChunkBytes, chunk);
      chunks[index] = digest_of(chunk);
    }
    if (is_secret(kind())) sodium_memzero(chunk.data(), chunk.size());
  };
  // A small file is not worth starting threads for.
  if (chunks.size() == 1) {
    hash({0, 1});
  } else {
    tbb::parallel_for(tbb::blocked_range<size_t>(0, chunks.size()), hash);
  }
  if (checksum_of(header_, chunks) == checksum_) return;
  const KindInfo* info = info_of(kind());
  const bool maybe_newer = info != nullptr && version() > info->version;
  refuse(fmt::format("the file is damaged{}: its checksum does not match",
                     maybe_newer ? ", or of a newer format version" : ""));
}

void Reader::check_format() const {
  const KindInfo* info = info_of(kind());
  if (info == nullptr) {
    refuse(fmt::format("unknown kind of file ({}); it needs a newer Lutra", static_cast<unsigned>(kind())));
  }
  if (version() > info->version) {
    refuse(fmt::format("format version {} needs a newer Lutra; this one reads {} up to version {}", version(),
                       info->phrase, info->version));
  }
  require(version() > 0 && header_.reserved == 0, "a malformed header");
}

void Reader::expect_kind(std::initializer_list<Kind> kinds) const {
  if (std::ranges::find(kinds, kind()) != kinds.end()) return;
  std::vector<std::string_view> wanted;
  for (const Kind other : kinds) wanted.push_back(info_of(other)->phrase);
  refuse(fmt::format("this is {}, but {} is needed", info_of(kind())->phrase, fmt::join(wanted, " or ")));
}

void Reader::expect_key(const KeyId& key, std::string_view owner) const {
  if (key == header_.key) return;
  refuse(fmt::format("made under a different key ({}) than {} ({})", to_hex(std::span(header_.key).first(8)),
                     owner, to_hex(std::span(key).first(8))));
}

void Reader::expect_room(uint64_t count, uint64_t bytes_each) const {
  require(bytes_each == 0 || count <= remaining() / bytes_each, "it claims more data than it holds");
}

void Reader::expect_end() const { require(remaining() == 0, "data is left over at the end"); }

void Reader::fail(std::string_view cause) const { refuse(fmt::format("invalid contents: {}", cause)); }

void Reader::refuse(std::string_view cause) const { throw FileError(fmt::format("{}: {}", name(), cause)); }

Region Reader::take(uint64_t count) {
  expect_room(count);
  position_ += count;
  return {contents_, position_ - count};
}

void Reader::read_into(std::span<uint8_t> bytes) {
  constexpr size_t kAheadBytes = 1 << 14;
  expect_room(bytes.size());
  if (contents_->is_in_memory() || bytes.size() >= kAheadBytes || is_secret(kind())) {
    contents_->read(position_, bytes);
  } else {
    if (!ahead_ || position_ + bytes.size() > ahead_start_ + ahead_->size()) {
      auto ahead = std::make_shared<std::vector<uint8_t>>(std::min<uint64_t>(kAheadBytes, remaining()));
      contents_->read(position_, *ahead);
      ahead_ = std::move(ahead);
      ahead_start_ = position_;
    }
    std::copy_n(ahead_->data() + (position_ - ahead_start_), bytes.size(), bytes.data());
  }
  position_ += bytes.size();
}

bool Reader::read_flag() {
  const auto flag = read<uint8_t>();
  require(flag <= 1, "a flag is neither 0 nor 1");
  return flag == 1;
}

uint32_t Reader::read_count(uint64_t bytes_each) {
  const auto count = read<uint32_t>();
  expect_room(count, bytes_each);
  return count;
}

std::string Reader::read_string() {
  std::string text(read_count(1), '\0');
  read_span(text);
  return text;
}

}  // namespace lutra::files
