#pragma once

#include <functional>
#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "vm/job.h"
#include "vm/trace/page.h"

namespace lutra::vm {

/// The writable variables of one path. Copies share pages until one of them writes.
class Pages {
 public:
  Pages() : pages_(std::make_shared<List>()) {}

  size_t size() const { return pages_->size(); }
  const Page& operator[](size_t index) const { return *(*pages_)[index]; }
  /// For changes that leave what the page means as it is, which every copy may see.
  Page& shared(size_t index) const { return *(*pages_)[index]; }
  Page& own(size_t index);
  void push_back(Page page) { pages_->push_back(std::make_shared<Page>(std::move(page))); }

  /// Keeps its own values where the secret `condition` equals `mine_if`, and takes the other's elsewhere.
  void merge(const Pages& other, Value condition, bool mine_if, Graph& graph);
  /// Whether the same cells are secret, and the rest are equal.
  bool looks_like(const Pages& other) const;

 private:
  using List = std::vector<std::shared_ptr<Page>>;
  List& own_list();

  std::shared_ptr<List> pages_;
};

/// An element of a variable: `index + offset`, where the index has `width` bits.
struct Address {
  uint32_t variable = 0;
  Value index = 0;
  uint8_t width = 16;
  int64_t offset = 0;
};

/// Loads and stores, at public and at secret indexes.
class Variables {
 public:
  Variables(const isa::Object& object, const Memory& publics);

  /// Memory as the program finds it. With no `sources`, the inputs are anonymous secrets.
  Pages initial(const std::vector<Layout>& sources, Graph& graph) const;

  bool in_range(const Address& address) const;
  Value load(const Pages& pages, const Address& address, Graph& graph);
  void store(Pages& pages, const Address& address, Value value, Graph& graph) const;

  /// Adds the outputs, in order.
  std::vector<Placement> put_results(const Pages& pages, Packer& packer) const;

 private:
  /// The values of a secret index that are in range: [first, last].
  struct Reach {
    int64_t first, last;
  };
  Reach reach_of(const Address& address) const;
  uint8_t width_of(const Address& address) const;
  uint32_t cells_per_page(uint32_t variable) const;
  std::pair<uint32_t, uint32_t> pages_reached(const Address& address) const;
  Value cell(const Pages& pages, uint32_t variable, uint32_t element, Graph& graph) const;
  Value load_from_table(const Pages& pages, const Address& address, Graph& graph);
  Value load_by_selection(const Pages& pages, const Address& address, int64_t from, unsigned bits,
                          Graph& graph) const;
  Value position_of(const Address& address, Graph& graph) const;
  Value test_range(const Address& address, Graph& graph) const;
  void append_packed(const Pages& pages, const Address& address, Graph::Access& node, Graph& graph) const;
  void store_in_pages(Pages& pages, const Address& address, Value value, Graph& graph) const;

  const isa::Object& object_;
  std::vector<const isa::Elements*> read_only_;  ///< Null for a variable that has pages.
  std::vector<uint32_t> first_page_;
  std::map<std::tuple<uint32_t, uint8_t, int64_t>, TableValues> tables_;  ///< Of read-only variables.
};

}  // namespace lutra::vm
