#include "vm/trace/pointees.h"

#include <algorithm>
#include <iterator>

#include "isa/address.h"

namespace lutra::vm {
namespace {

/// Longer lists would say little more than the interval does, and cost more at every merge.
constexpr size_t kMostListedObjects = 256, kMostListedAddresses = 16;

}  // namespace

std::optional<Pointees> pointees_of(const Knowledge& address) {
  const Facts& facts = address.facts;
  if (is_exact(facts)) return Pointees{{isa::object_of(facts.lowest)}, {facts.lowest}};
  std::optional<Pointees> pointees;
  if (address.pointees) {
    pointees = *address.pointees;
    std::erase_if(pointees->addresses,
                  [&](uint64_t bits) { return !admits(facts, bits, isa::kAddressWidth); });
    std::erase_if(pointees->objects, [&](uint32_t number) {
      const uint64_t start = isa::start_of_object(number);
      return number != 0 &&
             (facts.highest < start + isa::kLowestOffset || start + isa::kHighestOffset < facts.lowest);
    });
  }
  for (const bool is_signed : {false, true}) {
    const auto [first, last] = interval_of(facts, is_signed);
    if (last - first <= UINT32_MAX && isa::object_of(first) == isa::object_of(last))
      return Pointees{{isa::object_of(first)}, pointees ? pointees->addresses : std::vector<uint64_t>()};
  }
  return pointees;
}

Knowledge join(const Knowledge& a, const Knowledge& b, bool addresses) {
  Knowledge known{join(a.facts, b.facts)};
  if (!addresses) return known;
  const std::optional<Pointees> first = pointees_of(a);
  const std::optional<Pointees> second = pointees_of(b);
  if (!first || !second) return known;
  Pointees both;
  std::ranges::set_union(first->objects, second->objects, std::back_inserter(both.objects));
  if (!first->addresses.empty() && !second->addresses.empty())
    std::ranges::set_union(first->addresses, second->addresses, std::back_inserter(both.addresses));
  if (both.addresses.size() > kMostListedAddresses) both.addresses.clear();
  if (both.objects.size() <= kMostListedObjects)
    known.pointees = std::make_shared<const Pointees>(std::move(both));
  return known;
}

}  // namespace lutra::vm
