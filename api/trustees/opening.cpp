// The trustees' step and the recipient's: making parts, and putting them together.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "api/records/client.h"
#include "api/trustees/files.h"
#include "lutra/error.h"
#include "lutra/machine.h"
#include "runtime/trustees/sharing.h"

namespace lutra {
namespace api {
namespace {

using runtime::trustees::WordPair;

const std::string& name_of_part(const Part& part) { return part.file().reader().name(); }

void check_parts(const ReleaseFile& release, const std::vector<Part>& parts) {
  const files::Reader& file = release.reader();
  const Quorum quorum = release.header().quorum;
  std::vector<unsigned> trustees;
  for (const Part& part : parts) {
    const PartHeader& header = part.file().header();
    part.file().reader().expect_key(file.key(), file.name());
    if (header.release != file.checksum())
      throw FileError(
          fmt::format("{}: this part is for another release than {}", name_of_part(part), file.name()));
    part.file().reader().require(header.quorum == quorum && header.digits == release.header().digits(),
                                 "it does not fit its release");
    if (const auto twin = std::ranges::find(trustees, header.trustee); twin != trustees.end()) {
      throw FileError(fmt::format("trustee {} is given twice, by {} and by {}", header.trustee,
                                  name_of_part(parts[twin - trustees.begin()]), name_of_part(part)));
    }
    trustees.push_back(header.trustee);
  }
  if (parts.size() >= quorum.needed) return;
  const std::string given =
      parts.empty()       ? "none is given"
      : parts.size() == 1 ? fmt::format("only that of trustee {} is given", trustees[0])
                          : fmt::format("only those of trustees {} are given", fmt::join(trustees, ", "));
  throw FileError(fmt::format("too few parts: {} needs those of {} of its {} trustees, and {}", file.name(),
                              quorum.needed, quorum.trustees, given));
}

/// Reads a quorum's parts side by side, and holds each piece's words against those of its other holders.
class PartMerger {
 public:
  PartMerger(const Quorum& quorum, const std::vector<Part>& parts)
      : parts_(parts), holders_(runtime::trustees::count_pieces(quorum)), contradicted_(parts.size()) {
    for (size_t index = 0; index < parts.size(); ++index) {
      readers_.push_back(parts[index].file().reader());
      for (const size_t piece : runtime::trustees::pieces_of(quorum, parts[index].trustee()))
        holders_[piece].push_back(index);
    }
  }

  /// The next digit's partial decryption by each piece.
  std::vector<WordPair> next() {
    std::vector<WordPair> partials;
    std::vector<WordPair> said(parts_.size());
    for (const std::vector<size_t>& holders : holders_) {
      for (const size_t holder : holders) readers_[holder].read_span(said[holder]);
      for (const size_t holder : holders) {
        for (const size_t other : holders) {
          if (said[holder] != said[other]) contradicted_[holder].insert(other);
        }
      }
      partials.push_back(said[holders.front()]);
    }
    return partials;
  }

  /// Names the part that contradicts the most others, if any does.
  void expect_agreement() const {
    const auto worst =
        std::ranges::max_element(contradicted_, {}, [](const auto& them) { return them.size(); });
    if (worst->empty()) return;
    const auto describe = [&](size_t index) {
      return fmt::format("{} (trustee {})", name_of_part(parts_[index]), parts_[index].trustee());
    };
    std::vector<std::string> others;
    for (const size_t other : *worst) others.push_back(describe(other));
    throw FileError(fmt::format("the parts contradict each other: {} disagrees with {}",
                                describe(worst - contradicted_.begin()), fmt::join(others, " and ")));
  }

 private:
  const std::vector<Part>& parts_;
  std::vector<files::Reader> readers_;
  std::vector<std::vector<size_t>> holders_;    ///< For each piece, the parts that have it.
  std::vector<std::set<size_t>> contradicted_;  ///< For each part.
};

std::vector<uint8_t> open_bytes(const ReleaseFile& release, const std::vector<Part>& parts) {
  PartMerger merger(release.header().quorum, parts);
  files::Reader reader = release.reader();
  std::vector<uint8_t> bytes(release.header().digits() / kDigitsPerByte);
  bool opens = true;
  for (uint8_t& byte : bytes) {
    for (unsigned place = 0; place < kDigitsPerByte; ++place) {
      const std::optional<unsigned> digit = runtime::trustees::open_digit(read_bodies(reader), merger.next());
      opens = opens && digit.has_value();
      byte |= digit.value_or(0) << 2 * place;
    }
  }
  merger.expect_agreement();
  if (opens) return bytes;
  throw FileError(fmt::format(
      "{}: the parts do not open it, so it or one of them is wrong; another trustee's part may show which",
      reader.name()));
}

}  // namespace
}  // namespace api

Part Machine::approve(const TrusteeKey& key, const Release& release) const {
  const runtime::trustees::Share& share = key.material();
  const api::ReleaseHeader& header = release.file().header();
  files::Reader reader = release.file().reader();
  reader.expect_key(share.id(), key.name());
  reader.require(header.quorum == share.quorum(), "its quorum is not that of its key");

  std::vector<uint8_t> bytes;
  files::Writer writer(bytes, files::Kind::Part, share.id());
  api::PartHeader{share.quorum(), share.trustee(), reader.checksum(), header.digits()}.write(writer);
  runtime::Buffer<runtime::trustees::WideDigit> digit(1);
  while (reader.remaining() > 0) {
    api::read_digit(reader, digit[0]);
    for (const auto& words : share.decrypt_partly(digit[0])) writer.write_span(words);
  }
  writer.commit();
  return in_arena(
      [&] { return Part::from_bytes(std::move(bytes), fmt::format("<part {}>", share.trustee())); });
}

void Machine::combine(const Release& release, const std::vector<Part>& parts, const OutcomeSink& sink) const {
  api::check_parts(release.file(), parts);
  const std::vector<uint8_t> bytes = in_arena([&] { return api::open_bytes(release.file(), parts); });
  const api::ReleaseHeader& header = release.file().header();
  const std::array layouts = {header.layout(false), header.layout(true)};
  std::span rest(bytes);
  for (uint64_t record = 0; record < release.records(); ++record) {
    const vm::Layout& layout = layouts[header.has_fault[record]];
    Outcome outcome = api::read_outcome(rest, layout, header.result.fields);
    outcome.record = record;
    outcome.records = release.records();
    sink(outcome);
    rest = rest.subspan(layout.bytes);
  }
}

}  // namespace lutra
