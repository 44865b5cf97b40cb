#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "api/values/binder.h"

namespace lutra::api {

struct Column {
  Slice slice;
  bool is_loose = false;  ///< Whether its heading differs from the name in more than letter case.
};

/// Finds the inputs that a table's headings name. Letter case counts only between inputs that differ in
/// nothing else, and so do spaces, hyphens and underscores.
class Headings {
 public:
  /// `binder` must outlive this.
  explicit Headings(const Binder& binder);

  bool names_input(std::string_view heading) const { return look_up(heading).has_value(); }
  /// Throws `ValueError` for indexes that the input does not have.
  std::optional<Column> find(std::string_view heading) const;
  /// Whether it names a structure that has inputs among its members.
  bool names_structure(std::string_view heading) const;

 private:
  struct Named {
    uint32_t variable = 0;
    std::optional<uint32_t> element;

    bool operator==(const Named&) const = default;
  };
  struct Match {
    Named named;
    std::vector<Reference::Index> indexes;
    bool is_loose = false;
  };
  /// From the closest spelling to the loosest. A spelling that several share names nothing.
  using Spellings = std::array<std::unordered_map<std::string, std::optional<Named>>, 3>;

  static void add(Spellings& spellings, std::string_view name, const Named& named);
  std::optional<Match> look_up(std::string_view heading) const;

  const Binder& binder_;
  Spellings elements_;
  Spellings variables_;
  Spellings members_;  ///< By the last part of the name alone, for a table that is read by columns.
  std::unordered_set<std::string> structures_;
};

/// Matches names that each record brings for itself, as JSON's keys.
class RecordKeys {
 public:
  explicit RecordKeys(const Binder& binder) : headings_(binder) {}

  const Headings& headings() const { return headings_; }
  /// Null if it names no input.
  const Slice* find(const std::string& key);
  void pass_over(const std::string& key);
  /// Warns of the keys that have been passed over for the first time since the last call.
  void warn(const std::string& source, const MessageSink& sink);

 private:
  Headings headings_;
  std::unordered_map<std::string, std::optional<Column>> known_;
  std::unordered_set<std::string> passed_;
  std::vector<std::string> unreported_;
};

void warn_of_unknown(const std::string& source, const std::vector<std::string>& headings,
                     const MessageSink& sink);

}  // namespace lutra::api
