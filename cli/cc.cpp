#include "cli/common.h"
#include "cli/console.h"

namespace lutra::cli {

Status cc_command(const Arguments& arguments) {
  if (arguments.output.empty() && !arguments.emits_assembly) {
    log_error("-o FILE or -S is needed\nTry 'lutra cc --help'.");
    return Status::Usage;
  }
  Arguments with_sources = arguments;
  with_sources.value_files = arguments.operands;
  protect_sources(with_sources);
  CompileOptions options = arguments.assembly;
  options.warn = log_message;
  if (!arguments.emits_assembly) {
    const Program program = compile_files(arguments.operands, options);
    protect_included(arguments, program);
    program.save(arguments.output, arguments.force);
    return Status::Done;
  }
  const std::string assembly = compile_to_assembly(arguments.operands, options);
  if (arguments.output.empty()) {
    print(assembly);
  } else {
    protect_included(arguments, Program::assemble(assembly, "<assembly>"));
    ReportFile(arguments.output, arguments.force).write(assembly);
  }
  return Status::Done;
}

}  // namespace lutra::cli
