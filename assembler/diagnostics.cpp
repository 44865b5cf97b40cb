#include "assembler/diagnostics.h"

#include <fmt/core.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/raw_ostream.h>

#include <algorithm>
#include <set>

#include "assembler/expansion.h"
#include "isa/object.h"

namespace lutra::assembler {
namespace {

constexpr size_t kMaxErrors = 20;
constexpr size_t kMaxFailures = 2000;  // Repeats included: one bad line in a `.rept` fails at every turn.
constexpr size_t kMaxTrail = 6;
constexpr size_t kMaxQuotedBytes = 80;

class ReportStream : public llvm::raw_string_ostream {
 public:
  ReportStream(std::string& text, bool colour) : raw_string_ostream(text), colour_(colour) {
    enable_colors(colour);
  }
  bool has_colors() const override { return colour_; }

 private:
  bool colour_;
};

std::string trail_note(const Expansion& expansion) {
  switch (expansion.kind) {
    case Expansion::Kind::Include:
      return "included from here";
    case Expansion::Kind::Macro:
      return fmt::format("in macro {}, called here", in_quotes(expansion.macro->name));
    default:
      return fmt::format("in turn {} of this .rept", expansion.turn);
  }
}

class Printer {
 public:
  Printer(std::string& text, bool colour) : stream_(text, colour) {}

  void print(const SourceError& error) {
    print(error.place, llvm::SourceMgr::DK_Error, error.message);
    print_trail(error.place.expansion);
    if (!error.definition) return;
    print(*error.definition, llvm::SourceMgr::DK_Note, "it is defined here");
    if (error.definition->expansion != error.place.expansion) print_trail(error.definition->expansion);
  }

 private:
  void print_trail(const Expansion* expansion) {
    size_t depth = 0;
    for (; expansion != nullptr; expansion = expansion->origin.expansion) {
      const bool is_outermost = expansion->origin.expansion == nullptr;
      if (++depth > kMaxTrail && !is_outermost) continue;
      const std::string skipped = depth > kMaxTrail + 1 ? fmt::format(" ({} levels out)", depth) : "";
      print(expansion->origin, llvm::SourceMgr::DK_Note, trail_note(*expansion) + skipped);
    }
  }

  void print(const Place& place, llvm::SourceMgr::DiagKind kind, const std::string& message) {
    const Source& source = *place.source;
    if (known_.insert(&source).second) {
      manager_.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(source.text, source.name), {});
    }
    const char* start = source.text.data() + place.offset;
    const llvm::SMRange range(llvm::SMLoc::getFromPointer(start),
                              llvm::SMLoc::getFromPointer(start + place.length));
    const llvm::SMDiagnostic diagnostic = manager_.GetMessage(range.Start, kind, message, range);
    const std::string_view line = diagnostic.getLineContents();
    const bool is_plain =
        std::all_of(line.begin(), line.end(), [](char c) { return c == '\t' || (c >= ' ' && c <= '~'); });
    if (is_plain && !line.empty() && line.size() <= isa::kMaxExcerptBytes) {
      diagnostic.print(nullptr, stream_);
      return;
    }
    // LLVM leaves the caret out under a line that is not ASCII, and prints a line of any length whole.
    const int column = diagnostic.getColumnNo() + 1;
    const std::string position = fmt::format("{}:{}:{}", source.name, diagnostic.getLineNo(), column);
    llvm::SMDiagnostic(position, kind, message).print(nullptr, stream_);
    if (!line.empty()) stream_ << isa::excerpt(line, column) << '\n';
  }

  ReportStream stream_;
  llvm::SourceMgr manager_;
  std::set<const Source*> known_;
};

}  // namespace

SourceError fatal_error(Place place, std::string message) {
  SourceError error(place, std::move(message));
  error.is_fatal = true;
  return error;
}

SourceError too_much_source(Place place) {
  return fatal_error(place, "the source is over the limit of 16 MiB after expansion");
}

void Diagnostics::add(size_t order, const SourceError& error) {
  const bool is_repeat = std::any_of(errors_.begin(), errors_.end(), [&](const auto& earlier) {
    const Place& place = earlier.second.place;
    return place.source == error.place.source && place.offset == error.place.offset;
  });
  if (error.is_fatal || (!is_repeat && !error.message.empty())) errors_.emplace(order, error);
  is_fatal_ = is_fatal_ || error.is_fatal;
  is_full_ = ++failures_ >= kMaxFailures || errors_.size() >= kMaxErrors;
}

std::string Diagnostics::report(bool colour) const {
  std::string text;
  Printer printer(text, colour);
  for (const auto& [order, error] : errors_) printer.print(error);
  if (errors_.size() >= kMaxErrors) text += fmt::format("stopped after {} errors", kMaxErrors);
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

void Suggestion::consider(std::string_view candidate) {
  ++considered_;
  if (candidate.empty() || candidate.size() > kMaxQuotedBytes) return;
  const std::string lower = lower_case(candidate);
  if (misspelt_.size() > lower.size() + 3 || lower.size() > misspelt_.size() + 3) return;
  unsigned distance = llvm::StringRef(misspelt_).edit_distance(lower);
  // Swapped neighbours are two edits, but one slip.
  if (distance == 2 && std::ranges::is_permutation(lower, misspelt_)) distance = 1;
  if (distance > (misspelt_.size() + 1) / 3) return;
  if (distance < best_distance_ || (distance == best_distance_ && candidate < best_)) {
    best_ = candidate;
    best_distance_ = distance;
  }
}

std::string Suggestion::text() const {
  return best_.empty() ? "" : fmt::format("; did you mean '{}'?", best_);
}

std::string printable(std::string_view text, size_t most) {
  std::string shown;
  while (!text.empty() && shown.size() < most) {
    const auto* first = reinterpret_cast<const llvm::UTF8*>(text.data());
    const bool is_printable = *first >= ' ' && llvm::isLegalUTF8Sequence(first, first + text.size()) != 0;
    const size_t size = is_printable ? llvm::getNumBytesForUTF8(*first) : 1;
    shown += is_printable ? std::string(text.substr(0, size)) : fmt::format("\\x{:02x}", *first);
    text.remove_prefix(size);
  }
  return text.empty() ? shown : shown + "...";
}

std::string in_quotes(std::string_view text) { return "'" + printable(text, kMaxQuotedBytes) + "'"; }

}  // namespace lutra::assembler
