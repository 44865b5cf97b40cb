#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace lutra::runtime {

/// Calls `work(first, last)` on a few ranges for each core of the caller's TBB arena; together they are
/// [0, count). While it waits, this thread takes up no other task, so its scratch stays its own.
void parallel_ranges(size_t count, const std::function<void(size_t, size_t)>& work);

/// The same an item at a time. Returns the sum of what `work` returns.
uint64_t parallel_sum(size_t count, const std::function<uint64_t(size_t)>& work);

/// Runs `lead` on this thread, and offers `help` to an idle worker. If none has taken it when `lead` ends,
/// `help` runs afterwards or not at all.
void with_helper(const std::function<void()>& lead, const std::function<void()>& help);

}  // namespace lutra::runtime
