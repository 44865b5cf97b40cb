#pragma once

#include <string_view>

namespace lutra::api {

/// Whether the name is that of a C or C++ file.
bool is_c_source(std::string_view path);

}  // namespace lutra::api
