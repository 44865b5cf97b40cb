#include "files/writer.h"

#include <sodium.h>

#include <algorithm>

namespace lutra::files {

Writer::Writer(const std::string& path, Kind kind, const KeyId& key, bool force)
    : header_{.kind = kind, .version = info_of(kind)->version, .key = key} {
  const Replace careful = is_key(kind) ? Replace::Nothing : Replace::AllButKeys;
  file_.emplace(path, force ? Replace::Anything : careful, is_secret(kind));
  pending_.reserve(kChunkBytes);
}

Writer::Writer(std::vector<uint8_t>& memory, Kind kind, const KeyId& key)
    : header_{.kind = kind, .version = info_of(kind)->version, .key = key}, memory_(&memory) {
  memory.clear();
  pending_.reserve(kChunkBytes);
}

Writer::~Writer() {
  if (is_secret(header_.kind)) sodium_memzero(pending_.data(), pending_.capacity());
}

void Writer::write_bytes(std::span<const uint8_t> bytes) {
  while (!bytes.empty()) {
    const auto part = bytes.first(std::min(bytes.size(), kChunkBytes - pending_.size()));
    pending_.insert(pending_.end(), part.begin(), part.end());
    bytes = bytes.subspan(part.size());
    if (pending_.size() == kChunkBytes) flush();
  }
}

void Writer::copy_to(Writer& other, uint64_t offset) const {
  std::vector<uint8_t> buffer;
  for (; offset < header_.payload_bytes; offset += buffer.size()) {
    buffer.resize(std::min<uint64_t>(kChunkBytes, header_.payload_bytes - offset));
    if (file_) {
      file_->read_at(sizeof(Header) + offset, buffer);
    } else {
      std::copy_n(memory_->data() + sizeof(Header) + offset, buffer.size(), buffer.begin());
    }
    other.write_bytes(buffer);
  }
  other.write_bytes(std::span(pending_).subspan(offset - header_.payload_bytes));
}

Digest Writer::commit() {
  const Digest checksum = close();
  if (file_) file_->commit();
  return checksum;
}

OutputFile& Writer::finish() {
  close();
  return file_.value();
}

Digest Writer::close() {
  if (!pending_.empty()) flush();
  const Digest checksum = checksum_of(header_, chunks_);
  store(sizeof(Header) + header_.payload_bytes, checksum);
  store(0, bytes_of(&header_));
  return checksum;
}

void Writer::flush() {
  chunks_.push_back(digest_of(pending_));
  store(sizeof(Header) + header_.payload_bytes, pending_);
  header_.payload_bytes += pending_.size();
  pending_.clear();
}

void Writer::store(uint64_t offset, std::span<const uint8_t> bytes) {
  if (file_) return file_->write_at(offset, bytes);
  memory_->resize(std::max<size_t>(memory_->size(), offset + bytes.size()));
  std::ranges::copy(bytes, memory_->data() + offset);
}

}  // namespace lutra::files
