#pragma once

#include <memory>
#include <streambuf>
#include <string>
#include <string_view>

#include "files/contents.h"

namespace lutra::api {

/// A file of text, as UTF-8 with no byte-order mark.
class TextFile {
 public:
  /// Throws `FileError`, or `ValueError` for a file that is empty or is not text.
  explicit TextFile(const std::string& path);

  const std::string& name() const { return contents_->name(); }

 private:
  friend class TextStream;

  std::shared_ptr<const files::Contents> contents_;
  uint64_t start_ = 0;
};

/// One pass over a text file, which holds only a block of it. The file must outlive this.
class TextStream : public std::streambuf {
 public:
  explicit TextStream(const TextFile& file) : contents_(*file.contents_), next_(file.start_) {}

  /// What comes next: at least a few hundred bytes, unless the file ends first.
  std::string_view ahead();
  void skip(size_t bytes) { gbump(static_cast<int>(bytes)); }
  /// Moves to the first byte that is not blank, and returns `ahead()`.
  std::string_view skip_blanks();
  /// The line that has been reached, from 1.
  uint64_t line() const;

 private:
  int_type underflow() override;

  const files::Contents& contents_;
  uint64_t next_;  ///< In the file, after the block.
  uint64_t earlier_lines_ = 0;
  std::string block_;
};

}  // namespace lutra::api
