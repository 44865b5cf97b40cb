#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <vector>

namespace lutra::vm {

/// An array of any length whose elements start as `T()`. It is a tree, and copies share the branches that
/// neither has written: copying costs nothing, and comparing two copies costs what they changed.
template <class T>
class SharedArray {
 public:
  const T& operator[](uint64_t index) const {
    const void* node = covers(index) ? root_.get() : nullptr;
    for (unsigned level = height_; node != nullptr && level > 0; --level)
      node = (*static_cast<const Branch*>(node))[digit(index, level)].get();
    return node == nullptr ? kAbsent : (*static_cast<const Leaf*>(node))[digit(index, 0)];
  }

  /// The element, for writing. It is valid until the next change.
  T& own(uint64_t index) {
    while (!covers(index)) [[unlikely]]
      grow();
    Link* link = &root_;
    for (unsigned level = height_; level > 0; --level) link = &owned<Branch>(*link)[digit(index, level)];
    return owned<Leaf>(*link)[digit(index, 0)];
  }

  /// Like writing `T()`, but it frees the branches that are left empty.
  void erase(uint64_t index) {
    if (!((*this)[index] == T())) erase_below(root_, height_, index);
  }

  bool empty() const { return root_ == nullptr; }

  /// Calls `go_on(index)` where the two differ, in rising order, for as long as it gives true; says whether
  /// it always did. With `only_mine`, it passes over the elements that are absent here.
  template <class Visit>
  bool visit_differences(const SharedArray& other, bool only_mine, const Visit& go_on) const {
    if (height_ < other.height_) return taller().visit_differences(other, only_mine, go_on);
    if (other.height_ < height_) return visit_differences(other.taller(), only_mine, go_on);
    return compare(root_.get(), other.root_.get(), height_, 0, only_mine, go_on);
  }

  std::vector<uint64_t> differences(const SharedArray& other, bool only_mine = false) const {
    std::vector<uint64_t> found;
    visit_differences(other, only_mine, [&](uint64_t index) { return found.push_back(index), true; });
    return found;
  }

  /// Of the elements that are not `T()`.
  std::vector<uint64_t> indexes() const { return differences({}); }

 private:
  static constexpr unsigned kDigitBits = 4, kFanOut = 1 << kDigitBits;
  static inline const T kAbsent{};
  using Link = std::shared_ptr<void>;
  using Branch = std::array<Link, kFanOut>;
  using Leaf = std::array<T, kFanOut>;

  static unsigned digit(uint64_t index, unsigned level) { return (index >> (kDigitBits * level)) % kFanOut; }
  bool covers(uint64_t index) const { return (index >> (kDigitBits * height_)) < kFanOut; }

  void grow() {
    if (root_) root_ = std::make_shared<Branch>(Branch{std::move(root_)});
    ++height_;
  }

  SharedArray taller() const {
    SharedArray copy = *this;
    copy.grow();
    return copy;
  }

  template <class Items>
  static Items& owned(Link& link) {
    if (link.use_count() != 1) [[unlikely]]
      link = copy_of(static_cast<const Items*>(link.get()));
    return *static_cast<Items*>(link.get());
  }

  template <class Items>
  [[gnu::noinline]] static Link copy_of(const Items* items) {
    return items == nullptr ? std::make_shared<Items>() : std::make_shared<Items>(*items);
  }

  static void erase_below(Link& link, unsigned level, uint64_t index) {
    if (level == 0) {
      Leaf& leaf = owned<Leaf>(link);
      leaf[digit(index, 0)] = T();
      if (std::ranges::count(leaf, T()) == kFanOut) link.reset();
      return;
    }
    Branch& branch = owned<Branch>(link);
    erase_below(branch[digit(index, level)], level - 1, index);
    if (std::ranges::count(branch, Link()) == kFanOut) link.reset();
  }

  template <class Visit>
  static bool compare(const void* mine, const void* theirs, unsigned level, uint64_t prefix, bool only_mine,
                      const Visit& go_on) {
    if (mine == theirs || (only_mine && mine == nullptr)) return true;
    static const Branch kNoBranch{};
    static const Leaf kNoLeaf{};
    const auto child = [](const void* node, unsigned at) {
      return (node == nullptr ? kNoBranch : *static_cast<const Branch*>(node))[at].get();
    };
    const auto element = [](const void* node, unsigned at) -> const T& {
      return (node == nullptr ? kNoLeaf : *static_cast<const Leaf*>(node))[at];
    };
    for (unsigned at = 0; at < kFanOut; ++at) {
      const uint64_t index = prefix * kFanOut + at;
      if (level > 0) {
        if (child(mine, at) == child(theirs, at)) continue;
        if (!compare(child(mine, at), child(theirs, at), level - 1, index, only_mine, go_on)) return false;
      } else if (!(element(mine, at) == element(theirs, at)) && !(only_mine && element(mine, at) == T())) {
        if (!go_on(index)) return false;
      }
    }
    return true;
  }

  Link root_;
  unsigned height_ = 0;  ///< The levels of branches above the leaves.
};

}  // namespace lutra::vm
