#include "vm/run/executor.h"

#include <algorithm>
#include <utility>

#include "runtime/crossing.h"

namespace lutra::vm {

namespace lhe = runtime::lhe;

void Executor::run(const Plan& plan, const Dependencies& dependencies, std::span<Lane> lanes,
                   const Sink& sink, const std::stop_token& stop,
                   const std::function<void(double)>& progress) {
  plan_ = &plan;
  lanes_ = lanes;
  slots_ = std::vector<Slot>(plan.slots.size() * lanes.size());
  for (uint32_t index = 0; index < plan.slots.size(); ++index) {
    for (uint32_t lane = 0; lane < lanes.size(); ++lane) {
      slot(index, lane).reads.store(dependencies.reads[index], std::memory_order_relaxed);
      if (index < plan.imports) slot(index, lane).data = lanes[lane].carried[index].get();
    }
  }
  try {
    plan.batched ? evaluate_batches(stop, progress)
                 : schedule(plan, dependencies, lanes.size(), *this, stop, progress);
    for (uint32_t lane = 0; lane < lanes.size(); ++lane) {
      for (size_t page = 0; page < plan.pages.size(); ++page) sink(lane, page, term(plan.pages[page], lane));
    }
  } catch (...) {
    clear_slots();
    throw;
  }
  keep_exports();
  clear_slots();
}

void Executor::keep_exports() {
  for (uint32_t lane = 0; lane < lanes_.size(); ++lane) {
    std::vector<std::shared_ptr<void>> carried;
    for (const uint32_t index : plan_->exports) {
      if (index < plan_->imports) {
        carried.push_back(lanes_[lane].carried[index]);
      } else {
        carried.emplace_back(std::exchange(slot(index, lane).data, nullptr),
                             [this, form = plan_->slots[index]](void* data) { give_back(form, data); });
      }
    }
    lanes_[lane].carried = std::move(carried);
  }
}

void Executor::clear_slots() {
  for (size_t at = plan_->imports * lanes_.size(); at < slots_.size(); ++at) {
    if (slots_[at].data) give_back(plan_->slots[at / lanes_.size()], slots_[at].data);
  }
  slots_.clear();
}

void Executor::give_back(Form form, void* data) {
  if (form == Form::Leaf) return leaves_.give(static_cast<lhe::Leaf*>(data));
  if (form == Form::Limb) return delete static_cast<runtime::Limb*>(data);
  selectors_.give(static_cast<lhe::Selector*>(data));
}

lhe::Term Executor::term(Operand operand, uint32_t lane) {
  if (operand.is_plain) return {nullptr, &plan_->plains[operand.index], operand.turn};
  return {static_cast<const lhe::Leaf*>(slot(operand.index, lane).data), nullptr, operand.turn};
}

std::array<lhe::Selector*, 8> Executor::take_selectors(const Step& step, uint32_t lane) {
  std::array<lhe::Selector*, 8> bits = {};
  for (unsigned bit = 0, index = step.result; bit < bits.size(); ++bit) {
    if (step.detail >> bit & 1) slot(index++, lane).data = bits[bit] = selectors_.take();
  }
  return bits;
}

/// Frees the operands that this was the last to read, and the results that nothing reads.
void Executor::release(const Step& step, uint32_t lane) {
  const auto free = [&](uint32_t index) {
    give_back(plan_->slots[index], std::exchange(slot(index, lane).data, nullptr));
  };
  for (const Operand operand : plan_->operands_of(step)) {
    if (!operand.is_plain && slot(operand.index, lane).reads.fetch_sub(1) == 1) free(operand.index);
  }
  for (uint32_t index = step.result; index < step.result + step.result_count(); ++index) {
    if (slot(index, lane).reads == 0) free(index);
  }
}

void Executor::read_input(const Step& step, uint32_t lane, lhe::Leaf& out) {
  const Source& source = lanes_[lane].sources[step.source];
  const uint64_t byte = source.byte + step.byte;
  lhe::Leaf* const page = leaves_.take();
  const bool is_block = step.kind == Step::Kind::Block;
  const unsigned bytes = is_block ? lhe::kBlockBytes : lhe::kPageBytes;
  is_block ? source.bundle->block(byte / bytes, *page) : source.bundle->page(byte / bytes, *page);
  lhe::add(out, std::array{lhe::Term{page, nullptr, turned({}, -static_cast<int>(byte % bytes)).turn}});
  leaves_.give(page);
}

void Executor::run(Task task) {
  const Step& step = plan_->steps[task.step];
  const std::span<const Operand> operands = plan_->operands_of(step);
  const lhe::Evaluator& evaluator = key_.lhe();
  if (step.kind == Step::Kind::Table) return evaluate_tables({&task, 1});
  if (step.kind == Step::Kind::Enter) return enter(step, task.lane);
  if (step.kind == Step::Kind::Expand) {
    const Source& source = lanes_[task.lane].sources[step.source];
    evaluator.expand(*source.bundle, source.byte + step.byte, take_selectors(step, task.lane));
    return release(step, task.lane);
  }
  lhe::Leaf& out = *leaves_.take();
  slot(step.result, task.lane).data = &out;
  if (step.kind == Step::Kind::Cmux) {
    evaluator.cmux(out, *static_cast<const lhe::Selector*>(slot(operands[0].index, task.lane).data),
                   term(operands[1], task.lane), term(operands[2], task.lane));
  } else if (step.kind == Step::Kind::Trace) {
    evaluator.trace(out, term(operands[0], task.lane), step.detail);
  } else if (step.kind == Step::Kind::Input || step.kind == Step::Kind::Block) {
    read_input(step, task.lane, out);
  } else {
    thread_local std::vector<lhe::Term> terms;
    terms.clear();
    for (const Operand operand : operands) terms.push_back(term(operand, task.lane));
    lhe::add(out, terms);
  }
  release(step, task.lane);
}

void Executor::refresh(std::span<const Task> tasks, bool spare_core) {
  std::array<lhe::Refresh, lhe::Evaluator::kMaxBatch> batch;
  std::array<runtime::Lift, lhe::Evaluator::kMaxBatch> lifts;
  size_t refreshed = 0;
  size_t lifted = 0;
  for (const Task task : tasks) {
    const Step& step = plan_->steps[task.step];
    const lhe::Term digit = term(plan_->operands_of(step)[0], task.lane);
    if (step.kind == Step::Kind::Lift) {
      lifts[lifted] = {digit, leaves_.take()};
      slot(step.result, task.lane).data = lifts[lifted++].out;
    } else {
      const std::array<lhe::Selector*, 8> bits = take_selectors(step, task.lane);
      batch[refreshed++] = {digit, bits[0], bits[1]};
    }
  }
  if (lifted > 0) runtime::lift(key_, std::span(lifts).first(lifted), spare_core);
  if (refreshed > 0 && spare_core) {
    key_.lhe().refresh_on_two_cores(batch[0]);
  } else {
    key_.lhe().refresh(std::span(batch).first(refreshed));
  }
  for (const Task task : tasks) release(plan_->steps[task.step], task.lane);
}

}  // namespace lutra::vm
