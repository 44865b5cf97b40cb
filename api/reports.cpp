#include "lutra/reports.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

namespace lutra {
namespace {

using Json = nlohmann::ordered_json;

/// A source line need not be valid UTF-8, but JSON must be.
std::string dump(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

Json json_of(const ParameterSet& parameters) {
  Json json = {{"name", parameters.name},
               {"backend", name_of(parameters.backend)},
               {"security_bits", std::lround(parameters.security_bits)},
               {"log2_failure", parameters.log2_failure}};
  for (const auto& [name, value] : parameters.values) {
    json[name] = value == std::floor(value) ? Json(std::lround(value)) : Json(value);
  }
  return json;
}

}  // namespace

std::string to_json(const Statistics& statistics) {
  // JSON has no infinity for a run that cannot fail.
  constexpr double kNever = -1e6;
  Json json = {{"seconds", statistics.seconds},
               {"planning_seconds", statistics.planning_seconds},
               {"records", statistics.records},
               {"threads", statistics.threads},
               {"blind_rotations", statistics.blind_rotations},
               {"cmuxes", statistics.cmuxes},
               {"log2_failure", std::max(statistics.log2_failure, kNever)},
               {"backends", Json::object()},
               {"conversions", statistics.conversions},
               {"lines", Json::array()}};
  for (const auto& [backend, nodes] : statistics.backends)
    json["backends"][std::string(name_of(backend))] = nodes;
  for (const LineCost& line : statistics.lines) {
    json["lines"].push_back({{"line", line.line},
                             {"source", line.source},
                             {"blind_rotations", line.blind_rotations},
                             {"cmuxes", line.cmuxes},
                             {"seconds", line.seconds}});
    if (!line.cause.empty()) json["lines"].back().update({{"cause", line.cause}, {"advice", line.advice}});
  }
  return dump(json);
}

std::string to_json(const Latency& latency) {
  return dump({{"name", latency.name},
               {"backend", name_of(latency.backend)},
               {"threads", latency.threads},
               {"ms", latency.ms},
               {"cold_ms", latency.cold_ms}});
}

std::string to_json(const ParameterSet& parameters) { return dump(json_of(parameters)); }

std::string to_json(const FileInfo& info) {
  Json json = {{"kind", info.kind}, {"version", info.version}, {"bytes", info.bytes}};
  if (!info.key_identity.empty()) json["key_identity"] = info.key_identity;
  if (!info.size_class.empty()) json["class"] = info.size_class;
  for (const ParameterSet& parameters : info.parameters) json["parameters"].push_back(json_of(parameters));
  for (const Backend backend : info.backends) json["backends"].push_back(name_of(backend));
  for (const auto& [name, count] : info.counts) json[name] = count;
  for (const auto& [role, fields] : info.fields) {
    json[role] = Json::array();
    for (const Field& field : fields) {
      json[role].push_back({{"name", field.name},
                            {"type", name_of(field.type)},
                            {"array", field.is_array},
                            {"length", field.length}});
      for (const Dimension& dimension : field.notation.dimensions)
        json[role].back()["shape"].push_back(dimension.length);
    }
  }
  return dump(json);
}

std::string_view version() { return LUTRA_VERSION; }

}  // namespace lutra
