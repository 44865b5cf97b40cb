#include "api/values/text_file.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/ConvertUTF.h>

#include <algorithm>
#include <vector>

#include "files/container.h"
#include "lutra/error.h"

namespace lutra::api {

TextFile::TextFile(const std::string& path) : contents_(std::make_shared<const files::Contents>(path)) {
  const auto head = [&] { return std::string(TextStream(*this).ahead().substr(0, files::kMagic.size())); };
  if (std::ranges::equal(head(), files::kMagic, {}, [](uint8_t byte) { return byte; }))
    throw ValueError(path + ": this is a Lutra file, but clear values are needed, as JSON or CSV");
  if (const std::string first = head(); llvm::hasUTF16ByteOrderMark({first.data(), first.size()})) {
    const std::string wide = contents_->text();
    std::string text;
    if (wide.size() % 2 != 0 || !llvm::convertUTF16ToUTF8String({wide.data(), wide.size()}, text))
      throw ValueError(path + ": it starts as UTF-16 text, but is cut short or damaged");
    contents_ = std::make_shared<const files::Contents>(std::vector<uint8_t>(text.begin(), text.end()), path);
  }
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (head().starts_with(kByteOrderMark)) start_ = kByteOrderMark.size();
  if (TextStream(*this).skip_blanks().empty()) throw ValueError(path + ": the file is empty");
  if (head().find('\0') != std::string::npos)
    throw ValueError(path + ": not UTF-8 text; save it as JSON or CSV in UTF-8");
}

std::string_view TextStream::ahead() {
  constexpr ptrdiff_t kLeastBytes = 256;
  constexpr uint64_t kBlockBytes = 1 << 16;
  if (egptr() - gptr() < kLeastBytes && next_ < contents_.size()) {
    earlier_lines_ = line() - 1;
    block_.erase(0, gptr() - eback());
    const size_t kept = block_.size();
    const size_t more = std::min(kBlockBytes, contents_.size() - next_);
    block_.resize(kept + more);
    setg(block_.data(), block_.data(), block_.data() + block_.size());
    contents_.read(next_, {reinterpret_cast<uint8_t*>(block_.data()) + kept, more});
    next_ += more;
  }
  return {gptr(), egptr()};
}

std::string_view TextStream::skip_blanks() {
  for (std::string_view text = ahead(); !text.empty(); text = ahead()) {
    const size_t blanks = std::min(text.find_first_not_of(" \t\r\n"), text.size());
    if (blanks == 0) return text;
    skip(blanks);
  }
  return {};
}

uint64_t TextStream::line() const { return 1 + earlier_lines_ + std::count(eback(), gptr(), '\n'); }

TextStream::int_type TextStream::underflow() {
  const std::string_view text = ahead();
  return text.empty() ? traits_type::eof() : traits_type::to_int_type(text.front());
}

}  // namespace lutra::api
