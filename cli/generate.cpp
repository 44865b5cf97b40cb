#include <fmt/format.h>

#include "cli/arguments.h"
#include "cli/console.h"
#include "lutra/editors.h"

namespace lutra::cli {
namespace {

std::string bash_completion(const std::vector<CommandHelp>& commands) {
  std::string names;
  std::string cases;
  for (const CommandHelp& command : commands) {
    names += command.name + " ";
    cases += fmt::format("    {}) words=\"", command.name);
    for (const CommandHelp::Option& option : command.options) {
      for (const std::string& spelling : option.spellings) cases += spelling + " ";
    }
    cases += "--help\" ;;\n";
  }
  return fmt::format(
      R"bash(# Completion for bash, and for zsh after bashcompinit. Made by `lutra generate bash`.
_lutra() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words=
  if ((COMP_CWORD == 1)); then
    words="{}--help --version"
  elif [[ ${{COMP_WORDS[COMP_CWORD - 1]}} == --backend ]]; then
    words="{}"
  elif [[ $word == -* ]]; then
    case ${{COMP_WORDS[1]}} in
{}    esac
  fi
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _lutra lutra
)bash",
      names, fmt::join(kBackendNames, " "), cases);
}

std::string fish_completion(const std::vector<CommandHelp>& commands) {
  std::string script = "# Completion for fish. Made by `lutra generate fish`.\n";
  for (const CommandHelp& command : commands) {
    script += fmt::format("complete -c lutra -f -n __fish_use_subcommand -a {} -d \"{}\"\n", command.name,
                          command.summary);
    for (const CommandHelp::Option& option : command.options) {
      if (option.spellings.empty()) continue;
      script += fmt::format("complete -c lutra -n '__fish_seen_subcommand_from {}'", command.name);
      for (const std::string& spelling : option.spellings) {
        script += spelling.starts_with("--") ? " -l " + spelling.substr(2) : " -s " + spelling.substr(1);
      }
      if (option.spellings.back() == "--backend")
        script += fmt::format(" -f -a '{}'", fmt::join(kBackendNames, " "));
      script += fmt::format("{} -d \"{}\"\n", option.value.empty() ? "" : " -r", option.help);
    }
  }
  return script;
}

/// As one line of roff text, in which a hyphen would be a dash and a leading dot a request.
std::string roff(std::string_view text) {
  std::string line = "\\&";
  for (const char letter : text)
    line += letter == '-' ? "\\-" : letter == '\\' ? "\\e" : std::string(1, letter);
  return line;
}

std::string manual_page(const std::vector<CommandHelp>& commands) {
  std::string page = fmt::format(R"roff(.TH LUTRA 1 "" "lutra {}"
.SH NAME
lutra \- run programs on encrypted data
.SH SYNOPSIS
.B lutra
.I COMMAND
.RI [ ARGUMENT ]...
.SH DESCRIPTION
An author writes a program in C or in assembly, a client encrypts its inputs, and a server runs it
without seeing them.
)roff",
                                 version());
  page += ".SH COMMANDS\n";
  for (const CommandHelp& command : commands) {
    page += fmt::format(".SS {}\n{}.\n", command.name, roff(command.summary));
    for (const CommandHelp::Option& option : command.options) {
      page += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n",
                          roff(fmt::format("{}", fmt::join(option.spellings, ", "))), roff(option.value),
                          roff(option.help));
    }
    page += fmt::format(".PP\n.EX\n{}\n.EE\n", roff(command.example));
  }
  return page + R"roff(.SH EXIT STATUS
0 when done; 1 for a bad program, value, file or key, or a limit; 2 for wrong usage; 3 if the program faulted.
.SH ENVIRONMENT
.TP
.B NO_COLOR
Turns colour off.
.TP
.B LUTRA_SIMD
Names the SIMD target to use in place of the best.
.SH SEE ALSO
The language and the rest of the manual, in
.IR share/doc/lutra .
)roff";
}

}  // namespace

Status generate_command(const Arguments& arguments) {
  const std::string& what = arguments.file;
  print(what == "bash"   ? bash_completion(arguments.help)
        : what == "fish" ? fish_completion(arguments.help)
        : what == "man"  ? manual_page(arguments.help)
        : what == "vim"  ? vim_syntax()
                         : textmate_grammar());
  return Status::Done;
}

}  // namespace lutra::cli
