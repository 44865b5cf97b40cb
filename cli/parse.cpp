#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>
#include <optional>
#include <span>
#include <sstream>

#include "cli/arguments.h"
#include "cli/console.h"

namespace lutra::cli {
namespace {

constexpr unsigned kMaxThreads = 4096;
constexpr const char* kValuesHelp = "name=5, x=0.75, bids=1,2,3, bids[2]=7, key=hex:0a0b or word=text:hello";

Backend backend_named(const std::string& name) {
  return static_cast<Backend>(std::ranges::find(kBackendNames, name) - kBackendNames.begin());
}

/// Every numeric option is read here. CLI11 would take 010 for eight, and let `nan` through any range.
template <class Number>
std::optional<Number> number_in(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  Number number = 0;
  std::from_chars_result read = {};
  if constexpr (std::is_integral_v<Number>) {
    const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
    read = std::from_chars(text.begin() + (is_hex ? 2 : 0), text.end(), number, is_hex ? 16 : 10);
  } else {
    read = std::from_chars(text.begin(), text.end(), number);
  }
  if (read.ec != std::errc() || read.ptr != text.end() || !std::isfinite(number)) return std::nullopt;
  return number;
}

double log2_of(const std::string& probability) {
  const bool is_power = probability.starts_with("2^");
  const double number = number_in<double>(probability.substr(is_power ? 2 : 0)).value_or(1);
  const double log2 = is_power ? number : std::log2(number);
  if (log2 < 0 && std::isfinite(log2)) return log2;
  throw CLI::ValidationError("--failure", probability + " is not a probability such as 2^-40 or 1e-12");
}

/// Declares one command. Options that several commands share are worded once, here.
class Declaration {
 public:
  Declaration(CLI::App& parent, Arguments& arguments, Command command, const char* name, const char* summary,
              const char* example)
      : app_(*parent.add_subcommand(name, summary)), to_(arguments) {
    app_.footer(fmt::format("Example:\n  lutra {} {}", name, example));
    app_.callback([&arguments, command] { arguments.command = command; });
  }

  Declaration& flag(const char* name, bool& value, const char* help) {
    app_.add_flag(name, value, help);
    return *this;
  }

  Declaration& path(const char* name, std::string& value, const char* help, bool is_required = false,
                    const char* kind = "FILE") {
    const auto not_empty = [](const std::string& text) {
      return std::string(text.empty() ? "the name is empty" : "");
    };
    app_.add_option(name, value, help)
        ->required(is_required)
        ->type_name(name[0] == '-' ? kind : "")
        ->check(not_empty);
    return *this;
  }

  /// A file to write, for which "-" is standard output.
  Declaration& written(const char* name, std::string& value, const char* help, bool is_required = false) {
    path(name, value, help, is_required);
    app_.get_options().back()->transform(
        [](const std::string& text) { return text == "-" ? "/dev/stdout" : text; });
    return *this;
  }

  /// A file or a folder that is read again, and so cannot be a stream.
  Declaration& kept(const char* name, std::string& value, const char* help, bool is_required = false,
                    const char* kind = "FILE") {
    path(name, value, help, is_required, kind);
    app_.get_options().back()->check([](const std::string& text) {
      return std::string(text == "-" ? "it cannot be standard output" : "");
    });
    return *this;
  }

  Declaration& choice(const char* name, std::string& value, const std::vector<std::string>& choices,
                      const char* help) {
    app_.add_option(name, value, help)
        ->required()
        ->check(CLI::IsMember(choices).description(""))
        ->type_name("");
    return *this;
  }

  Declaration& operands(const char* name, const char* help) {
    app_.add_option(name, to_.operands, help)->type_name("");
    return *this;
  }

  Declaration& program() {
    return path("PROGRAM", to_.program, "Assembly (.lasm), C or C++ (.c, .cc, .cpp), or an object (.lobj)",
                true)
        .source_options();
  }

  Declaration& sources() {
    app_.add_option("FILE", to_.operands, "C or C++ files to compile and link")->type_name("")->required();
    return source_options();
  }

  Declaration& values(const char* name = "VALUES", const char* help = kValuesHelp) {
    operands(name, help);
    repeatable("--inputs", to_.value_files, "FILE",
               "Read values, or many records, from JSON, JSON Lines or CSV");
    repeatable("--columns", to_.column_files, "FILE",
               "Read a whole table as one record, each column into its array");
    repeatable("--missing", to_.missing, "NAME=VALUE", "Fill the gaps in a table's column");
    const auto set = [&to = to_](const std::string& mark) {
      if (mark != "." && mark != ",") throw CLI::ValidationError("--decimal", "the mark must be . or ,");
      to.table.decimal = mark[0];
    };
    app_.add_option_function<std::string>("--decimal", set, "The decimal mark in a table: . or ,")
        ->type_name("MARK");
    return flag("--skip-bad-rows", to_.table.skip_bad_rows,
                "Drop rows with gaps or bad values, and say which");
  }

  Declaration& beside() {
    path("--beside", to_.beside, "Print each result after its row of this clear table, as CSV");
    app_.get_option("--beside")->excludes("--json");
    return *this;
  }

  Declaration& key(const char* help) { return path("--key", to_.key, help, true); }
  Declaration& output(const char* help) { return written("-o,--output", to_.output, help, true).force(); }
  Declaration& force() { return flag("--force", to_.force, "Overwrite a key"); }
  Declaration& json() { return flag("--json", to_.json, "Print one JSON object a line"); }
  Declaration& stats() { return written("--stats", to_.stats, "Write the time and the work, as JSON"); }
  Declaration& fold() {
    return flag("--fold", to_.run.fold, "Feed each record's .state to the next; keep the last result");
  }

  Declaration& formats() {
    json().app_.add_flag("--csv", to_.csv, "Print a header, and a row for each record")->excludes("--json");
    return *this;
  }

  Declaration& max_steps() {
    return count("--max-steps", to_.machine.max_steps,
                 "The most instructions to execute over all paths (10000000)");
  }

  Declaration& threads() {
    return count("--threads", to_.machine.threads, "Threads to use (every core)", kMaxThreads);
  }

  Declaration& backend() {
    const auto set = [&to = to_](const std::string& name) { to.machine.backend = backend_named(name); };
    only_backends(app_.add_option_function<std::string>("--backend", set, "How tables are evaluated (auto)"));
    return threads();
  }

  Declaration& backends() {
    const auto set = [&to = to_](const std::vector<std::string>& names) {
      for (const std::string& name : names) to.backends.push_back(backend_named(name));
    };
    only_backends(app_.add_option_function<std::vector<std::string>>(
        "--backend", set, "Include this backend beside lhe; if DIR has keys, add it to them"));
    return threads();
  }

  Declaration& trustees() {
    constexpr unsigned kMost = Quorum::kMostTrustees;
    Quorum& to = to_.quorum;
    CLI::Option* all = number(
        "--trustees", 2U, kMost, [&to](unsigned given) { to.trustees = given; },
        "Make this many trustees' keys, and no secret key");
    const auto set = [&to](unsigned given) {
      if (to.trustees > 0 && given > to.trustees)
        throw CLI::ValidationError("--quorum",
                                   fmt::format("{} is more than the {} trustees", given, to.trustees));
      to.needed = given;
    };
    CLI::Option* needed = number("--quorum", 2U, kMost, set, "How many trustees it takes to open a result");
    all->type_name("N")->needs(needed);
    needed->type_name("Q")->needs(all);
    return *this;
  }

  Declaration& parameters() {
    return path("--params", to_.machine.parameters_file, "Use the parameters that params --search printed");
  }

  Declaration& search() {
    const auto set = [&to = to_](const std::string& text) { to.log2_failure = log2_of(text); };
    flag("--search", to_.search, "Print the quickest secure parameters, as JSON for --params");
    app_.add_option_function<std::string>("--failure", set,
                                          "The most that a refresh may fail, as 2^-40 or 1e-12 (2^-128)")
        ->type_name("P")
        ->needs("--search");
    count("--depth", to_.depth, "The CMuxes that a path may have between refreshes (as the default set)");
    app_.get_option("--depth")->needs("--search");
    return *this;
  }

  /// What decides an encrypted run's work.
  Declaration& planning() {
    number(
        "-O", 0, 3, [&to = to_](int level) { to.machine.optimise = level > 0; },
        "-O0 turns the optimiser off")
        ->type_name("LEVEL");
    return backend().max_steps();
  }

  Declaration& checkpoints() {
    kept("--checkpoint", to_.run.checkpoint,
         "Save the run here as it goes, and go on from here if the file exists");
    const auto set = [&to = to_](double seconds) { to.run.checkpoint_seconds = seconds; };
    number("--checkpoint-seconds", 0.0, 1e9, set, "How often to save it (60)")->type_name("SECONDS");
    return *this;
  }

  Declaration& size_class() {
    const auto set = [&to = to_](const std::string& name) {
      to.size_class =
          static_cast<SizeClass>(std::ranges::find(kSizeClassNames, name) - kSizeClassNames.begin());
    };
    app_.add_option_function<std::string>("--class", set, "Seal in this class at least")
        ->check(CLI::IsMember(std::vector<std::string>(kSizeClassNames.begin(), kSizeClassNames.end())))
        ->type_name("NAME");
    return *this;
  }

  Declaration& cycles() {
    count("--cycles", to_.cycles.count, "Run a sealed program for this many cycles", kMaxCycles);
    app_.add_flag("--restart", to_.cycles.restart, "Start a sealed program afresh from its result's .state")
        ->needs("--cycles");
    return *this;
  }

 private:
  Declaration& source_options() {
    AssemblyOptions& to = to_.assembly;
    repeatable("-D", to.defines, "NAME=VALUE", "Override a .equ, or define a C macro");
    repeatable("-I", to.include_folders, "DIR", "Look here too for included files");
    path("--entry", to.entry, "The C function to run", false, "NAME");
    repeatable("--size", to.sizes, "NAME=N", "That pointer parameter has N elements");
    repeatable("--public", to.public_inputs, "NAME", "That parameter is a public input");
    number(
        "--bound", uint32_t{0}, uint32_t{INT32_MAX}, [&to](uint32_t turns) { to.bound = turns; },
        "The bound of each secret loop and recursion in C that has no end in sight")
        ->type_name("N");
    return *this;
  }

  Declaration& repeatable(const char* name, std::vector<std::string>& values, const char* kind,
                          const char* help) {
    app_.add_option(name, values, help)->allow_extra_args(false)->type_name(kind);
    return *this;
  }

  template <class Number, class Set>
  CLI::Option* number(const char* name, Number least, Number most, Set set, const char* help) {
    const auto read = [=](const std::string& text) {
      const std::optional<Number> value = number_in<Number>(text);
      if (value && *value >= least && *value <= most) return set(*value);
      throw CLI::ValidationError(name,
                                 fmt::format("expected a {}number from {} to {}, but got '{}'",
                                             std::is_integral_v<Number> ? "whole " : "", least, most, text));
    };
    return app_.add_option_function<std::string>(name, read, help);
  }

  template <class Number>
  Declaration& count(const char* name, Number& value, const char* help,
                     Number most = std::numeric_limits<Number>::max() / 2) {
    number(name, Number{1}, most, [&value](Number given) { value = given; }, help)->type_name("N");
    return *this;
  }

  static void only_backends(CLI::Option* option) {
    option->check(CLI::IsMember(std::vector<std::string>(kBackendNames.begin(), kBackendNames.end())))
        ->type_name("NAME");
  }

  CLI::App& app_;
  Arguments& to_;
};

/// Declaring options is much of the start-up, so only a command that is among the `words` gets them, or that
/// `generate` may describe.
void declare_commands(CLI::App& app, Arguments& to, std::span<const char* const> words) {
  const auto is_given = [&](std::string_view name) { return std::ranges::count(words, name) > 0; };
  const auto command = [&](Command run, const char* name, const char* summary, const char* example) {
    const Declaration declaration(app, to, run, name, summary, example);
    return is_given(name) || is_given("generate") ? std::optional(declaration) : std::nullopt;
  };
  // clang-format off
  if (auto it = command(try_command, "try", "Make throw-away keys, then encrypt, run and decrypt", "max.lasm v=3,9,4"))
    it->program().values().formats().fold().planning().parameters().stats().force();
  if (auto it = command(asm_command, "asm", "Assemble source into an object", "max.lasm -D N=16 -o max.lobj"))
    it->program().written("-o,--output", to.output, "The object to write").force()
        .flag("--listing", to.listing, "Print each instruction with its tables")
        .flag("--interface", to.interface, "Keep the inputs and outputs alone: enough for a client to encrypt with");
  if (auto it = command(cc_command, "cc", "Compile C or C++ into an object", "sha256.c -o sha256.lobj"))
    it->sources().written("-o,--output", to.output, "The object to write").force()
        .flag("-S", to.emits_assembly, "Write assembly in place of an object; with no -o, print it");
  if (auto it = command(sim_command, "sim", "Run in the clear", "max.lasm --inputs records.csv --csv"))
    it->program().values().formats().fold().max_steps()
        .flag("--sealed", to.sealed, "Run it as a sealed program, and count its cycles").size_class()
        .flag("--trace", to.trace, "Show each instruction as it runs")
        .flag("-v,--verbose", to.verbose, "Show each bounded loop's highest count");
  if (auto it = command(debug_command, "debug", "Step through a program in the clear, as in gdb", "max.lasm v=3,9,4"))
    it->program().values().max_steps();
  if (auto it = command(cost_command, "cost", "Predict an encrypted run's work and time, with no keys", "max.lasm --dot max.dot"))
    it->program().values("FILES_AND_VALUES", "Encrypted files to price in place of fresh inputs, and name=value for each .public input")
        .json().fold().planning().parameters().written("--dot", to.dot, "Write the graph for Graphviz").force();
  if (auto it = command(keygen_command, "keygen", "Make public.key, server.key, and secret.key or trustees' keys", "-o keys"))
    it->kept("-o,--output", to.output, "The folder to write them in", true, "DIR").force().backends().parameters().trustees();
  if (auto it = command(encrypt_command, "encrypt", "Encrypt a program's secret inputs", "max.lasm --key keys/public.key v=3,9,4 -o inputs.ct"))
    it->program().key("The secret or the public key").values().output("The input file to write").threads()
        .flag("--partial", to.partial, "Leave inputs out, for other files to give");
  if (auto it = command(run_command, "run", "Evaluate a program on encrypted inputs", "max.lasm --key server.key inputs.ct -o result.ct"))
    it->program().key("The server key")
        .values("FILES_AND_VALUES", "Input or result files to join, as FILE or FILE:total,payer=payee to pick and rename, and name=value for each .public input")
        .output("The result to write").fold().planning().stats().checkpoints().cycles();
  if (auto it = command(decrypt_command, "decrypt", "Print the outputs in a result", "--key keys/secret.key result.ct"))
    it->key("The secret key").path("FILE", to.file, "The result", true).formats().beside();
  if (auto it = command(release_command, "release", "Prepare a result's outputs for trustees to open", "--key server.key result.ct winner -o result.release"))
    it->key("The server key").path("RESULT", to.file, "The result", true).operands("NAME", "The outputs to release (all)")
        .output("The release to write").threads();
  if (auto it = command(approve_command, "approve", "Show what a release opens, and write a trustee's part", "--key trustee-2.key result.release -o 2.part"))
    it->key("The trustee's key").path("FILE", to.file, "The release", true).output("The part to write");
  if (auto it = command(combine_command, "combine", "Print the outputs in a release, from a quorum's parts", "result.release 1.part 2.part"))
    it->path("FILE", to.file, "The release", true).operands("PART", "The parts of a quorum of trustees").formats().beside();
  if (auto it = command(seal_command, "seal", "Encrypt a program, so that the server runs it unseen", "max.lasm --key keys/secret.key -o max.sealed"))
    it->program().key("The secret or the public key").output("The sealed program to write").size_class().threads().max_steps();
  if (auto it = command(inspect_command, "inspect", "Check a file, and show what is public about it", "result.ct"))
    it->path("FILE", to.file, "Any of Lutra's files", true).json();
  if (auto it = command(params_command, "params", "Show each parameter set, with its security and failure probability", "--search --failure 2^-64 > quick.json"))
    it->json().search();
  if (auto it = command(bench_command, "bench", "Time instructions on secret operands", "add8 mul16 --threads 2"))
    it->operands("NAME", "Such as add8, div16 or lut8 (all)").json().backend().parameters();
  if (auto it = command(generate_command, "generate", "Print shell completion, the manual page or syntax highlighting", "bash"))
    it->choice("WHAT", to.file, {"bash", "fish", "man", "vim", "vscode"}, "bash, fish, man, vim or vscode");
  // clang-format on
}

CommandHelp help_of(const CLI::App* command) {
  const std::string footer = command->get_footer();
  CommandHelp help{command->get_name(), command->get_description(), footer.substr(footer.find("lutra "))};
  for (const CLI::Option* option : command->get_options()) {
    if (option == command->get_help_ptr()) continue;
    const std::string kind = option->get_expected_min() == 0 ? "" : option->get_type_name();
    auto& entry = help.options.emplace_back();
    entry = {{},
             option->get_positional() ? option->get_name() : kind.substr(0, kind.find(':')),
             option->get_description()};
    for (const std::string& letter : option->get_snames()) entry.spellings.push_back("-" + letter);
    for (const std::string& word : option->get_lnames()) entry.spellings.push_back("--" + word);
  }
  return help;
}

std::string usage_error(const CLI::App& app, const CLI::ParseError& error) {
  const auto chosen = app.get_subcommands();
  if (!chosen.empty())
    return fmt::format("{}\nTry 'lutra {} --help'.", error.what(), chosen.front()->get_name());
  const std::vector<std::string> unknown = app.remaining();
  return fmt::format("{}\nTry 'lutra --help'.", unknown.empty()
                                                    ? "a command is needed"
                                                    : fmt::format("unknown command '{}'", unknown.front()));
}

}  // namespace

Arguments parse_arguments(int count, const char* const* words) {
  Arguments arguments;
  CLI::App app("Lutra runs programs in C, C++ or assembly on encrypted data.", "lutra");
  app.set_version_flag("--version", fmt::format("lutra {}", version()));
  app.require_subcommand(1);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.group("Commands");
  declare_commands(app, arguments, {words, words + count});
  app.footer("'lutra COMMAND --help' gives a command's options and an example.");
  try {
    app.parse(count, words);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text, text);
    print(text.str());
    return {};
  } catch (const CLI::ParseError& error) {
    log_error(usage_error(app, error));
    return {.status = Status::Usage};
  }
  if (arguments.command == generate_command) {
    std::ranges::transform(app.get_subcommands({}), std::back_inserter(arguments.help), help_of);
  }
  arguments.assembly.colour = has_colour();
  arguments.machine.warn = log_message;
  return arguments;
}

}  // namespace lutra::cli
