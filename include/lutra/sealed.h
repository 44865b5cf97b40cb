#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "lutra/program.h"
#include "lutra/reports.h"

namespace lutra {

namespace api {
struct SealedFile;
}

/// How much room a sealed program has, which decides what its cycles cost. The numbers are stored in files.
enum class SizeClass : uint8_t { Tiny, Small, Medium, Large, Huge };

inline constexpr std::array<std::string_view, 5> kSizeClassNames = {"tiny", "small", "medium", "large",
                                                                    "huge"};

constexpr std::string_view name_of(SizeClass size) { return kSizeClassNames.at(static_cast<size_t>(size)); }

/// The most cycles of one run.
inline constexpr uint32_t kMaxCycles = 1'000'000;

/// An encrypted program, which shows only its interface and its class. It never changes, and copies share it.
class SealedProgram {
 public:
  /// Throws `FileError` for a file that is damaged or of another kind.
  static SealedProgram load(const std::string& path);
  /// Takes the bytes of such a file; `name` stands for it in messages.
  static SealedProgram from_bytes(std::vector<uint8_t> bytes, const std::string& name = "<sealed program>");

  /// Only `force` lets it replace a key.
  void save(const std::string& path, bool force = false) const;
  std::vector<uint8_t> to_bytes() const;

  SizeClass size_class() const;
  /// A program with the same inputs and outputs and no instructions: enough to encrypt inputs with.
  Program interface() const;

  /// For the library's own use.
  const api::SealedFile& file() const { return *file_; }

 private:
  explicit SealedProgram(api::SealedFile file);

  std::shared_ptr<const api::SealedFile> file_;
};

/// How long a sealed program runs, and from where.
struct Cycles {
  uint32_t count = 0;
  /// Starts afresh from the `.state` in an earlier result, instead of going on from where that stopped.
  bool restart = false;
};

/// What a sealed program needs for some inputs.
struct SealedSimulation {
  SizeClass size_class = SizeClass::Tiny;
  uint32_t cycles = 0;  ///< The most that any record takes to end or fault.
  std::vector<BoundedLoop> loops;
};

}  // namespace lutra
