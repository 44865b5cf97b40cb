#pragma once

#include <array>
#include <map>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "vm/job.h"
#include "vm/trace/earlier_loads.h"
#include "vm/trace/page.h"
#include "vm/trace/shared_array.h"

namespace lutra::vm {

/// By a page's number among all. One that is absent is as the program found it.
using Pages = SharedArray<std::shared_ptr<Page>>;

/// The memory of one path.
struct PathMemory {
  Pages pages;
  SharedArray<Datum> living;  ///< For each allocation, by its object's number: a byte of 0 or 1.
  uint64_t allocated = 0;     ///< The most bytes that may be living.
};

/// The memory objects of a run, over all its paths, and what they hold at the start.
class MemoryMap {
 public:
  struct Region {
    enum class Kind : uint8_t { Null, ReadOnly, Variable, Stack, Heap };
    Kind kind = Kind::Null;
    uint32_t bytes = 0;
    uint64_t first_page = 0;

    uint32_t pages() const { return (bytes + Page::kBytes - 1) / Page::kBytes; }
  };

  /// `sources` are the input files from number `first_source` on; with none, every input is given. These and
  /// `publics` must outlive it.
  MemoryMap(const isa::Object& object, const Memory& publics, std::span<const Layout> sources,
            uint32_t first_source, Recorder& recorder);

  uint32_t last_object() const { return regions_.size() - 1; }
  uint32_t variables() const { return object_->variables.size(); }
  /// By an object's number. One that does not exist is null.
  const Region& operator[](uint32_t object) const { return regions_[object < regions_.size() ? object : 0]; }
  /// A byte of 0 or 1.
  Datum is_living(const PathMemory& memory, uint32_t object) const;

  /// The new object's number, or nothing past the limit on data.
  std::optional<uint32_t> allocate(PathMemory& memory, uint64_t bytes, Region::Kind kind);
  void release(PathMemory& memory, uint32_t object);

  /// Changes through this must leave what is known of the page as it is, since other paths share it.
  Page& page(const Pages& pages, uint64_t number);
  Page& own(Pages& pages, uint64_t number);
  /// The pages that no path has written belong to the old graph, and are made again when needed.
  void forget_nodes() { unwritten_ = {}, loads = {}; }

  /// At any alignment.
  Datum read(const Pages& pages, uint32_t object, uint32_t byte, uint8_t size, const Calculator& calculator);
  void write(Pages& pages, uint32_t object, uint32_t byte, uint8_t size, const Datum& value,
             const Calculator& calculator);
  /// Of one value, at any alignment; `known` only if it is aligned.
  Summary summary(const Pages& pages, uint32_t object, uint32_t byte, uint8_t size);

  /// The tables made of read-only objects, by all that decides their contents.
  std::map<std::array<uint64_t, 8>, TableValues> tables;
  EarlierLoads loads;

 private:
  struct Given {
    uint32_t source;
    Placement placement;
  };

  Page first_state(uint64_t number);
  Page input_page(uint32_t variable, uint32_t first_byte, uint32_t bytes, uint64_t identity);
  const isa::Elements& values_of(uint32_t variable) const;

  const isa::Object* object_;
  const Memory* publics_;
  Recorder* recorder_;
  std::vector<Region> regions_;
  std::vector<std::vector<Given>> given_;  ///< By variable; empty if there are no sources.
  uint64_t variable_bytes_ = 0;
  uint64_t first_identity_ = 0;  ///< Of the inputs' bytes, page by page.
  std::unordered_map<uint64_t, Page> unwritten_;
};

}  // namespace lutra::vm
