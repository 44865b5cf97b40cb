#include "compiler/lower/lower.h"

#include <cmath>

#include "compiler/lower/bounds.h"
#include "compiler/lower/lifetimes.h"
#include "compiler/lower/link.h"
#include "compiler/lower/prepare.h"
#include "compiler/lower/translator.h"
#include "compiler/lower/writes.h"
#include "compiler/machine/ports.h"

namespace lutra::compiler {
namespace {

std::vector<std::optional<Scale>> scales_of(const Job& job, const llvm::Module& module,
                                            const Parameter& parameter, size_t place) {
  std::vector<std::optional<Scale>> scales(parameter.members.size());
  for (size_t k = 0; k < scales.size(); ++k) {
    const llvm::GlobalVariable* given = module.getNamedGlobal(symbol_of_scale(place, k));
    const Type type = parameter.members[k].type;
    if (given == nullptr) continue;
    if (type == Type::F32 || type == Type::F64 || type == Type::Bool || type == Type::Char ||
        !parameter.members[k].labels.empty()) {
      job.fail(parameter.position,
               fmt::format("LUTRA_SCALE goes with integers, and '{}' is not one", parameter.members[k].name));
    }
    const auto* numbers = llvm::dyn_cast<llvm::ConstantDataArray>(given->getInitializer());
    Scale scale{0};
    if (numbers != nullptr && numbers->getNumElements() <= 2) {
      scale = {numbers->getElementAsDouble(0),
               numbers->getNumElements() == 2 ? numbers->getElementAsDouble(1) : 0};
    }
    if (scale.step == 0 || !std::isfinite(scale.step + scale.offset)) {
      job.fail(parameter.position,
               "LUTRA_SCALE takes a constant step that is not 0, such as 1.0 / 256, and perhaps an offset");
    }
    scales[k] = scale;
  }
  return scales;
}

std::vector<Port> ports_of(Linkage& linkage, const Interface& interface,
                           const std::vector<llvm::Function*>& functions, Code& code) {
  const auto may_be_written = [](const Parameter& parameter) {
    return parameter.passing != Parameter::Passing::Value && !parameter.is_const && !parameter.is_output;
  };
  std::set<const llvm::Value*> written;
  if (std::ranges::any_of(interface.parameters, may_be_written)) written = written_objects(functions);
  std::vector<Port> ports;
  for (const Parameter& parameter : interface.parameters) {
    const llvm::GlobalVariable* symbol = linkage.module.getNamedGlobal(symbol_of_parameter(ports.size()));
    ports.emplace_back(code, parameter, may_be_written(parameter) && written.contains(symbol),
                       scales_of(linkage.job, linkage.module, parameter, ports.size()));
    if (symbol != nullptr) linkage.globals.bind(*symbol, ports.back().address());
    linkage.globals.count_data(parameter.name, parameter.position);
  }
  return ports;
}

Function start_of(Linkage& linkage, const Interface& interface, const llvm::Function& wrapper,
                  const std::vector<Port>& ports) {
  Function start{interface.entry};
  Builder builder(start);
  builder.enter(builder.new_block());
  const auto each_port = [&](void (Port::*copy)(Builder&) const) {
    for (size_t k = 0; k < ports.size(); ++k) {
      builder.place = linkage.debug.place_of(interface.parameters[k].position);
      (ports[k].*copy)(builder);
    }
  };
  each_port(&Port::copy_in);
  builder.place = linkage.debug.place_of(interface.position);
  const uint32_t after = builder.new_block();
  Translator(linkage, builder, wrapper).run(after);
  builder.enter(after);
  each_port(&Port::copy_out);
  builder.place = {};
  builder.leave({});
  return start;
}

Function function_of(Linkage& linkage, const llvm::Function& source) {
  Function function{source_name_of(source)};
  Builder builder(function);
  builder.enter(builder.new_block());
  builder.place = linkage.debug.place_of(source.getSubprogram());
  Translator(linkage, builder, source).run();
  return function;
}

void note_globals(Linkage& linkage, Function& start) {
  std::vector<Instruction> notes;
  for (const auto& [variable, address] : linkage.globals.variables()) {
    llvm::SmallVector<llvm::DIGlobalVariableExpression*> sources;
    variable->getDebugInfo(sources);
    for (const llvm::DIGlobalVariableExpression* source : sources) {
      const auto number = linkage.debug.number_of(source->getVariable());
      if (number)
        notes.push_back({.operands = {address}, .target = *number, .kind = Instruction::Kind::AddressNote});
    }
  }
  start.blocks[0].code.insert(start.blocks[0].code.begin(), notes.begin(), notes.end());
}

}  // namespace

Code lower(const Job& job, const Interface& interface, const std::vector<std::string>& bitcodes,
           const std::vector<Pragma>& pragmas) {
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> module = link_program(job, context, bitcodes);
  for (llvm::Function& function : *module) mark_lifetimes(function);
  count_bounded_loops(job, *module, pragmas);
  llvm::Function* wrapper = module->getFunction(kWrapperName);
  Preparer preparer(job);
  const std::vector<llvm::Function*> reached = preparer.prepare_program(*wrapper);

  Code code{.default_bound = job.bound};
  Globals globals(job, module->getDataLayout(), code);
  DebugTables debug(job, code);
  Linkage linkage{job, *module, globals, debug};
  std::ranges::copy_if(reached, std::back_inserter(linkage.pointed_to),
                       [](const llvm::Function* f) { return f->hasAddressTaken(); });
  const std::vector<Port> ports = ports_of(linkage, interface, reached, code);
  if (interface.entry == "main" && ports.size() == 1 &&
      interface.parameters[0].passing == Parameter::Passing::Result) {
    linkage.exit_status = ports[0].address();
  }
  globals.number_of(*wrapper);
  try {
    code.functions.push_back(start_of(linkage, interface, *wrapper, ports));
    while (code.functions.size() < globals.functions().size()) {
      const llvm::Function& next = *globals.functions()[code.functions.size()];
      preparer.prepare(const_cast<llvm::Function&>(next));
      code.functions.push_back(function_of(linkage, next));
    }
  } catch (const Unsupported& refusal) {
    job.fail(position_of(job, *globals.functions()[code.functions.size()]), refusal.what());
  }
  globals.fill_variables();
  note_globals(linkage, code.functions[0]);
  debug.finish();
  return code;
}

}  // namespace lutra::compiler
