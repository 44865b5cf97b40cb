#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace lutra {

/// A way to evaluate tables under encryption. The numbers are stored in files.
enum class Backend : uint8_t { Auto, Lhe, TreeBml, Sorted, Amortized, Laurent };

inline constexpr std::array<std::string_view, 6> kBackendNames = {"auto",   "lhe",       "tree-bml",
                                                                  "sorted", "amortized", "laurent"};

constexpr std::string_view name_of(Backend backend) { return kBackendNames.at(static_cast<size_t>(backend)); }

}  // namespace lutra
