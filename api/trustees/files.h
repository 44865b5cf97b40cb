#pragma once

#include <span>
#include <vector>

#include "api/records/record_file.h"
#include "lutra/trustees.h"
#include "runtime/trustees/wide_ring.h"

namespace lutra::api {

inline constexpr unsigned kDigitsPerByte = 4;

/// What a release says ahead of its digits.
struct ReleaseHeader {
  RecordHeader result;  ///< With the released fields alone.
  Quorum quorum;
  std::vector<uint8_t> has_fault;  ///< For each record, 1 if a fault's bytes follow its outputs.

  /// A record's clear bytes: the fields in order, with no gaps, and then the fault.
  vm::Layout layout(bool with_fault) const;
  uint64_t digits() const;

  void write(files::Writer& writer) const;
};

void write_digit(files::Writer& writer, const runtime::trustees::WideDigit& digit);
void read_digit(files::Reader& reader, runtime::trustees::WideDigit& digit);
/// Moves past a digit, and reads only its bodies.
runtime::trustees::WordPair read_bodies(files::Reader& reader);

/// A release, all of which has been checked.
class ReleaseFile {
 public:
  explicit ReleaseFile(files::Reader reader);

  const ReleaseHeader& header() const { return header_; }
  /// At the first digit. They come record by record and byte by byte, the lowest bits first.
  const files::Reader& reader() const { return reader_; }

 private:
  files::Reader reader_;
  ReleaseHeader header_;
};

/// What a part says ahead of its words.
struct PartHeader {
  Quorum quorum;
  unsigned trustee = 0;
  files::Digest release = {};  ///< The checksum of the file that it opens.
  uint64_t digits = 0;

  void write(files::Writer& writer) const;
};

/// A part, all of which has been checked.
class PartFile {
 public:
  explicit PartFile(files::Reader reader);

  const PartHeader& header() const { return header_; }
  /// At the first of its pairs of words: for each digit, one for each piece that the trustee holds.
  const files::Reader& reader() const { return reader_; }

 private:
  files::Reader reader_;
  PartHeader header_;
};

}  // namespace lutra::api
