#include "compiler/source/wrapper.h"

#include <fmt/format.h>

#include "compiler/source/clang.h"

namespace lutra::compiler {
namespace {

std::string argument_of(const Parameter& parameter, const std::string& symbol, bool is_cpp) {
  const std::string type = fmt::format("__typeof__({})", parameter.spelling);
  if (parameter.passing == Parameter::Passing::Pointer)
    return fmt::format("({}*){}", is_cpp ? type : "void", symbol);
  const std::string object = fmt::format("*({}*){}", type, symbol);
  return parameter.is_rvalue ? fmt::format("({}&&){}", type, object) : object;
}

}  // namespace

std::string wrapper_of(const Interface& interface, bool is_cpp) {
  const std::string_view linkage = is_cpp ? "extern \"C\"" : "";
  std::string text = "\n\n#pragma clang diagnostic ignored \"-Weverything\"\n";
  std::string result;
  std::vector<std::string> arguments;
  if (interface.command_line_arguments > 0) {
    text += "static char __lutra_name[] = \"main\", *__lutra_words[] = {__lutra_name, 0};\n";
    arguments = {"1", "__lutra_words", "__lutra_words + 1"};
    arguments.resize(interface.command_line_arguments);
  }
  for (size_t k = 0; k < interface.parameters.size(); ++k) {
    const Parameter& parameter = interface.parameters[k];
    const std::string symbol = symbol_of_parameter(k);
    text += fmt::format("{} char {}[];\n", is_cpp ? linkage : "extern", symbol);
    for (size_t m = 0; m < parameter.members.size(); ++m) {
      if (parameter.members[m].scale.empty()) continue;
      text += line_directive(parameter.position);
      text += fmt::format("{} const double {}[] = {{{}}};\n", linkage, symbol_of_scale(k, m),
                          parameter.members[m].scale);
    }
    if (parameter.passing == Parameter::Passing::Result) {
      result = symbol;
    } else {
      arguments.push_back(argument_of(parameter, symbol, is_cpp));
    }
  }
  std::string body =
      fmt::format("({}{})({});", is_cpp ? "::" : "", interface.entry, fmt::join(arguments, ", "));
  if (!result.empty()) {
    body = fmt::format("{} __lutra_result = {} __builtin_memcpy({}, &__lutra_result, sizeof __lutra_result);",
                       is_cpp ? "auto" : "__auto_type", body, result);
  }
  return text + line_directive(interface.position) +
         fmt::format("{} __attribute__((__nodebug__)) void {}(void) {{ {} }}\n", linkage, kWrapperName, body);
}

}  // namespace lutra::compiler
