#pragma once

#include <span>
#include <string>
#include <string_view>

/// What the fuzzer feeds, and what the tests feed again with the inputs that are kept.
namespace lutra::fuzz {

/// A target may throw `Error`, which is a refusal. Any other exception is a fault in Lutra.
struct Target {
  std::string_view name;
  void (*take)(std::string_view input);
};

std::span<const Target> targets();

/// Returns whether the input was accepted.
bool feed(const Target& target, std::string_view input);

/// The bytes of a Lutra file with its magic, length and checksum put right, so that readers get past them.
std::string repaired(std::string_view file);

}  // namespace lutra::fuzz
