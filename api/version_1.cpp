#include "api/version_1.h"

#include <algorithm>
#include <cstring>
#include <span>

namespace lutra::api {

files::Digest stamp_as_version_1(std::vector<uint8_t>& container) {
  files::Header header;
  std::memcpy(&header, container.data(), sizeof header);
  header.version = 1;
  const auto payload = std::span(container).subspan(sizeof header, header.payload_bytes);
  std::vector<files::Digest> chunks;
  for (size_t first = 0; first < payload.size(); first += files::kChunkBytes)
    chunks.push_back(
        files::digest_of(payload.subspan(first, std::min(files::kChunkBytes, payload.size() - first))));
  const files::Digest checksum = files::checksum_of(header, chunks);
  std::ranges::copy(files::bytes_of(&header), container.begin());
  std::ranges::copy(checksum, payload.end());
  return checksum;
}

}  // namespace lutra::api
