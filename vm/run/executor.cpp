#include "vm/run/executor.h"

#include <algorithm>
#include <map>
#include <stdexcept>
#include <utility>

#include "runtime/crossing.h"
#include "runtime/lhe/weighted_sum.h"
#include "vm/overloaded.h"
#include "vm/stopwatch.h"

namespace lutra::vm {

namespace lhe = runtime::lhe;

Report Executor::run(const Plan& plan, const Dependencies& dependencies, std::span<Lane> lanes,
                     const Sink& sink, const std::stop_token& stop,
                     const std::function<void(double)>& progress) {
  const Stopwatch stopwatch;
  done_.clear();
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
  return take_report(stopwatch.seconds());
}

Report Executor::run(const Stage& stage, std::span<Lane> lanes, const Sink& sink, const std::stop_token& stop,
                     const std::function<void(double)>& progress) {
  const std::vector<Stage::Round>& rounds = stage.rounds();
  std::vector<double> ends;  // In predicted seconds.
  for (const Stage::Round& round : rounds) {
    const double seconds =
        progress && rounds.size() > 1 ? stage.cost_of_round(round, lanes.size()).total.seconds : 1;
    ends.push_back((ends.empty() ? 0 : ends.back()) + seconds);
  }
  Report report;
  for (size_t number = 0; number < rounds.size(); ++number) {
    const Stage::Round& round = rounds[number];
    const double start = number == 0 ? 0 : ends[number - 1];
    const size_t together = round.plan.batched ? lanes.size() : stage.lanes_for(round);
    const size_t turns = (lanes.size() + together - 1) / together;
    for (size_t turn = 0; turn < turns; ++turn) {
      const size_t first = lanes.size() * turn / turns;
      const auto within = [&](double done) {
        const double of_round = (static_cast<double>(turn) + done) / static_cast<double>(turns);
        progress((start + of_round * (ends[number] - start)) / ends.back());
      };
      report.add(run(
          round.plan, round.dependencies, lanes.subspan(first, lanes.size() * (turn + 1) / turns - first),
          [&](size_t lane, size_t page, lhe::Term term) { sink(first + lane, page, term); }, stop,
          progress ? within : std::function<void(double)>()));
    }
  }
  return report;
}

/// The lines share the `seconds` that passed, by the time that the threads spent on them.
Report Executor::take_report(double seconds) {
  Report report;
  done_.combine_each([&](const Report& own) { report.add(own); });
  for (const auto& [line, work] : report.lines) report.total.add(work);
  for (auto& [line, work] : report.lines) work.seconds *= seconds / std::max(report.total.seconds, 1e-9);
  report.total.seconds = seconds;
  return report;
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

lhe::Term Executor::term(Turned operand, uint32_t lane) {
  if (operand.is_plain) return {nullptr, &plan_->plains[operand.index], operand.turn};
  return {static_cast<const lhe::Leaf*>(slot(operand.index, lane).data), nullptr, operand.turn};
}

lhe::Leaf& Executor::take_leaf(const Step& step, uint32_t lane) {
  lhe::Leaf* const leaf = leaves_.take();
  slot(step.result, lane).data = leaf;
  return *leaf;
}

std::array<lhe::Selector*, 8> Executor::take_selectors(const Step& step, uint8_t bits, uint32_t lane) {
  std::array<lhe::Selector*, 8> selectors = {};
  for (unsigned bit = 0, index = step.result; bit < selectors.size(); ++bit) {
    if (bits >> bit & 1) slot(index++, lane).data = selectors[bit] = selectors_.take();
  }
  return selectors;
}

/// Frees the operands that this was the last to read, and the results that nothing reads.
void Executor::release(const Step& step, uint32_t lane) {
  const auto free = [&](uint32_t index) {
    give_back(plan_->slots[index], std::exchange(slot(index, lane).data, nullptr));
  };
  for (const Turned operand : plan_->operands_of(step)) {
    if (!operand.is_plain && slot(operand.index, lane).reads.fetch_sub(1) == 1) free(operand.index);
  }
  for (uint32_t index = step.result; index < step.result + step.result_count; ++index) {
    if (slot(index, lane).reads == 0) free(index);
  }
}

void Executor::read_input(Source source, uint32_t byte, bool is_block, lhe::Leaf& out) {
  const uint64_t at = source.byte + byte;
  lhe::Leaf* const whole = leaves_.take();
  const unsigned bytes = is_block ? lhe::kBlockBytes : lhe::kPageBytes;
  is_block ? source.bundle->block(at / bytes, *whole) : source.bundle->page(at / bytes, *whole);
  lhe::add(out, std::array{lhe::Term{whole, nullptr, turned({}, -static_cast<int>(at % bytes)).turn}});
  leaves_.give(whole);
}

void Executor::weigh(step::Weigh weigh, uint32_t lane, lhe::Leaf& out) {
  // Only now is it known which sources lie in one file, as the records of a fold do, and so may share blocks.
  std::map<const lhe::Bundle*, std::vector<const WeightedBit*>> by_bundle;
  const Record& sources = lanes_[lane].sources;
  if (weigh.form != step::Weigh::kNoForm) {
    for (const WeightedBit& term : *plan_->forms[weigh.form])
      by_bundle[sources[term.source].bundle].push_back(&term);
  }
  lhe::WeightedSum sum(key_.parameters().selector);
  for (const auto& [bundle, terms] : by_bundle) {
    for (const WeightedBit* term : terms)
      sum.add(*bundle, sources[term->source].byte + term->byte, term->bit, term->weight * 0x1p-16);
  }
  sum.finish(weigh.constant * 0x1p-16, out);
}

void Executor::perform(const Step& step, uint32_t lane, Work& done) {
  const std::span<const Turned> operands = plan_->operands_of(step);
  const lhe::Evaluator& evaluator = key_.lhe();
  const Record& sources = lanes_[lane].sources;
  const auto misplaced = [] { throw std::logic_error("a step that runs in batches was given alone"); };
  std::visit(
      Overloaded{
          [&](step::Page page) { read_input(sources[page.source], page.byte, false, take_leaf(step, lane)); },
          [&](step::Block block) {
            read_input(sources[block.source], block.byte, true, take_leaf(step, lane));
          },
          [&](step::Expand expand) {
            const Source& source = sources[expand.source];
            evaluator.expand(*source.bundle, source.byte + expand.byte,
                             take_selectors(step, expand.bits, lane));
          },
          [&](step::Weigh sum) { weigh(sum, lane, take_leaf(step, lane)); },
          [&](step::Cmux) {
            evaluator.cmux(take_leaf(step, lane),
                           *static_cast<const lhe::Selector*>(slot(operands[0].index, lane).data),
                           term(operands[1], lane), term(operands[2], lane));
            ++done.cmuxes;
          },
          [&](step::Add) {
            thread_local std::vector<lhe::Term> terms;
            terms.clear();
            for (const Turned operand : operands) terms.push_back(term(operand, lane));
            lhe::add(take_leaf(step, lane), terms);
          },
          [&](step::Trace trace) {
            evaluator.trace(take_leaf(step, lane), term(operands[0], lane), trace.keep);
          },
          [&](step::Enter limb) { enter(step, limb, lane); }, [&](step::Refresh) { misplaced(); },
          [&](step::Lift) { misplaced(); }, [&](step::Table) { misplaced(); }},
      step.operation);
}

void Executor::run(Task task) {
  const Step& step = plan_->steps[task.step];
  if (step.is<step::Table>()) return evaluate_tables({&task, 1});
  const Stopwatch stopwatch;
  Work& done = done_.local().lines[step.line];
  perform(step, task.lane, done);
  release(step, task.lane);
  done.seconds += stopwatch.seconds();
}

void Executor::refresh(std::span<const Task> tasks, bool spare_core) {
  const Stopwatch stopwatch;
  std::array<lhe::Refresh, lhe::Evaluator::kMaxBatch> batch;
  std::array<runtime::Lift, lhe::Evaluator::kMaxBatch> lifts;
  size_t refreshed = 0;
  size_t lifted = 0;
  for (const Task task : tasks) {
    const Step& step = plan_->steps[task.step];
    const lhe::Term digit = term(plan_->operands_of(step)[0], task.lane);
    if (const auto* wanted = step.as<step::Refresh>()) {
      const std::array<lhe::Selector*, 8> bits = take_selectors(step, wanted->bits, task.lane);
      batch[refreshed++] = {digit, bits[0], bits[1]};
    } else {
      lifts[lifted++] = {digit, &take_leaf(step, task.lane)};
    }
  }
  if (lifted > 0) runtime::lift(key_, std::span(lifts).first(lifted), spare_core);
  if (refreshed > 0 && spare_core) {
    key_.lhe().refresh_on_two_cores(batch[0]);
  } else {
    key_.lhe().refresh(std::span(batch).first(refreshed));
  }
  done_.local().conversions += lifted;
  finish_together(tasks, refreshed + lifted, stopwatch.seconds());
}

/// The tasks share what they took evenly.
void Executor::finish_together(std::span<const Task> tasks, uint64_t rotations, double seconds) {
  Report& done = done_.local();
  for (size_t place = 0; place < tasks.size(); ++place) {
    const Step& step = plan_->steps[tasks[place].step];
    const uint64_t own = rotations * (place + 1) / tasks.size() - rotations * place / tasks.size();
    done.lines[step.line].add({own, 0, seconds / static_cast<double>(tasks.size())});
    release(step, tasks[place].lane);
  }
}

}  // namespace lutra::vm
