#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace lutra::api {

/// What a number in a table could mean, as plain text such as "-1234.5". It may have a currency, marks
/// between its thousands, a Unicode minus, or an accountant's parentheses.
struct Amount {
  explicit Amount(std::string_view cell);

  std::optional<std::string> with_point;  ///< If the decimal mark is a point.
  std::optional<std::string> with_comma;
  bool has_currency = false;
};

}  // namespace lutra::api
