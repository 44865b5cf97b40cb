#pragma once

#include "isa/object.h"
#include "lutra/reports.h"
#include "vm/plan/causes.h"
#include "vm/report.h"

namespace lutra::api {

Statistics statistics_of(const vm::Report& report, const isa::Object& object, uint64_t records,
                         unsigned threads);

/// Gives the few lines that take most of the time their cause and their advice.
void explain_dearest_lines(Statistics& statistics, const vm::LineCauses& causes);

}  // namespace lutra::api
