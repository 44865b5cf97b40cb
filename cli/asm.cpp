#include "cli/common.h"
#include "cli/console.h"

namespace lutra::cli {

Status asm_command(const Arguments& arguments) {
  if (arguments.output.empty() && !arguments.listing) {
    log_error("-o FILE or --listing is needed\nTry 'lutra asm --help'.");
    return Status::Usage;
  }
  if (arguments.listing && arguments.output == "/dev/stdout") {
    log_error("the listing and the object cannot both go to standard output");
    return Status::Usage;
  }
  protect_sources(arguments);
  const Program whole = load_program(arguments);
  const Program program = arguments.interface ? whole.interface() : whole;
  if (arguments.listing) print(program.listing());
  flush_output();
  if (!arguments.output.empty()) program.save(arguments.output, arguments.force);
  return Status::Done;
}

}  // namespace lutra::cli
