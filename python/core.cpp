// The public C++ API as it is, for python/lutra to dress. Nothing here calls back into Python, so every call
// that works can let go of the interpreter's lock.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <atomic>
#include <iterator>
#include <mutex>
#include <utility>

#include "api/records/exchange.h"
#include "api/values/text_file.h"
#include "lutra/lutra.h"
#include "python/values.h"

namespace py = pybind11;

namespace lutra {
namespace {

using Unlocked = py::call_guard<py::gil_scoped_release>;

template <class Enum, size_t kCount>
Enum named(const std::array<std::string_view, kCount>& names, const std::string& name, const char* what) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw ValueError(std::string("there is no ") + what + " '" + name + "'");
  return static_cast<Enum>(found - names.begin());
}

Backend backend_named(const std::string& name) { return named<Backend>(kBackendNames, name, "backend"); }

std::vector<Backend> backends_named(const std::vector<std::string>& names) {
  std::vector<Backend> backends(names.size());
  std::ranges::transform(names, backends.begin(), backend_named);
  return backends;
}

/// One call on a machine, which another thread may watch and stop.
class Call {
 public:
  Call(unsigned threads, const std::string& backend, bool optimise, uint64_t max_steps)
      : machine_({threads, backend_named(backend), optimise, max_steps, [this](std::string_view text) {
                    const std::scoped_lock lock(mutex_);
                    warnings_.emplace_back(text);
                  }}) {}

  void stop() { stop_.request_stop(); }
  double done() const { return done_; }
  void set_checkpoint_seconds(double seconds) { checkpoint_seconds_ = seconds; }
  std::vector<std::string> warnings() {
    const std::scoped_lock lock(mutex_);
    return warnings_;
  }

  /// What the program has printed since the last call.
  py::bytes take_printed() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(printed_, {});
  }

  std::tuple<SecretKey, PublicKey, ServerKey> keygen(const std::vector<std::string>& names) const {
    const Keys keys = machine_.generate_keys(backends_named(names));
    return {keys.secret_key, keys.public_key, keys.server_key};
  }

  std::vector<Outcome> simulate(const Program& program, const Values& values, bool fold) {
    std::vector<Outcome> outcomes;
    SimulateOptions options = {.fold = fold, .stop = stop_.get_token()};
    options.print = [this](std::string_view text) {
      const std::scoped_lock lock(mutex_);
      printed_ += text;
    };
    machine_.simulate(program, values, into(outcomes), options);
    return outcomes;
  }

  uint32_t count_cycles(const Program& program, const Values& values) const {
    return machine_.simulate_sealed(program, values, [](const Outcome&) {}, {.stop = stop_.get_token()})
        .cycles;
  }

  std::string cost(const Program& program, const Values& values, const std::vector<Ciphertext>& inputs,
                   bool fold) const {
    return to_json(machine_.cost(program, values,
                                 CostOptions{.fold = fold, .inputs = inputs, .stop = stop_.get_token()}));
  }

  template <class Key>
  Ciphertext encrypt(const Program& program, const Key& key, const Values& values, bool partial) const {
    Destination destination;
    machine_.encrypt(program, key, values, destination, {partial, stop_.get_token()});
    return destination.ciphertext();
  }

  template <class Key>
  SealedProgram seal(const Program& program, const Key& key, const std::string& least) const {
    return machine_.seal(program, key, named<SizeClass>(kSizeClassNames, least, "size class"));
  }

  /// Runs `sealed` if there is one, and otherwise `program`.
  std::pair<Ciphertext, std::string> run(const Program* program, const SealedProgram* sealed, uint32_t cycles,
                                         const ServerKey& key, const std::vector<Ciphertext>& inputs,
                                         const Values& values, bool fold, const std::string& checkpoint) {
    const RunOptions options{.fold = fold,
                             .checkpoint = checkpoint,
                             .checkpoint_seconds = checkpoint_seconds_,
                             .stop = stop_.get_token(),
                             .progress = [this](double done) { done_ = done; }};
    Destination result;
    const Statistics statistics = sealed
                                      ? machine_.run(*sealed, {cycles}, key, inputs, values, result, options)
                                      : machine_.run(*program, key, inputs, values, result, options);
    return {result.ciphertext(), to_json(statistics)};
  }

  std::pair<std::vector<Ciphertext>, std::string> run_together(
      const Program& program, const ServerKey& key,
      const std::vector<std::pair<std::vector<Ciphertext>, Values>>& given) const {
    std::vector<Request> requests;
    requests.reserve(given.size());
    for (const auto& [inputs, values] : given) requests.push_back({inputs, values});
    const SharedRun shared = machine_.run_together(program, key, requests, stop_.get_token());
    return {shared.results, to_json(shared.statistics)};
  }

  std::vector<Outcome> decrypt(const SecretKey& key, const Ciphertext& result) const {
    std::vector<Outcome> outcomes;
    machine_.decrypt(key, result, into(outcomes));
    return outcomes;
  }

  TrusteeKeys deal(unsigned trustees, unsigned quorum, const std::vector<std::string>& backends) const {
    return machine_.generate_trustee_keys({trustees, quorum}, backends_named(backends));
  }

  Release release(const ServerKey& key, const Ciphertext& result, const std::vector<std::string>& names) {
    return machine_.release(key, result, {names, stop_.get_token(), [this](double done) { done_ = done; }});
  }

  Part approve(const TrusteeKey& key, const Release& released) const {
    return machine_.approve(key, released);
  }

  std::vector<Outcome> combine(const Release& released, const std::vector<Part>& parts) const {
    std::vector<Outcome> outcomes;
    machine_.combine(released, parts, into(outcomes));
    return outcomes;
  }

 private:
  static OutcomeSink into(std::vector<Outcome>& outcomes) {
    return [&outcomes](const Outcome& outcome) { outcomes.push_back(outcome); };
  }

  std::mutex mutex_;
  std::vector<std::string> warnings_;
  std::string printed_;
  std::stop_source stop_;
  std::atomic<double> done_ = 0;
  double checkpoint_seconds_ = RunOptions().checkpoint_seconds;
  Machine machine_;
};

template <class Stored>
py::class_<Stored> bind_stored(py::module_& module, const char* name) {
  const auto to_bytes = [](const Stored& stored) {
    const std::vector<uint8_t> bytes = (py::gil_scoped_release(), stored.to_bytes());
    return py::bytes(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  };
  const auto from_bytes = [](std::string_view bytes, const std::string& called) {
    const auto* first = reinterpret_cast<const uint8_t*>(bytes.data());
    return Stored::from_bytes({first, first + bytes.size()}, called);
  };
  return py::class_<Stored>(module, name)
      .def("save", &Stored::save, Unlocked())
      .def("to_bytes", to_bytes)
      .def_static("from_bytes", from_bytes, Unlocked());
}

template <class Key>
void bind_key(py::module_& module, const char* name) {
  bind_stored<Key>(module, name).def_static("load", &Key::load, Unlocked()).def("identity", &Key::identity);
}

void bind_errors(py::module_& module) {
  const auto& error = py::register_exception<Error>(module, "Error");
  py::register_exception<Stopped>(module, "Stopped", error);
  py::register_exception<ProgramError>(module, "ProgramError", error);
  const auto& file_error = py::register_exception<FileError>(module, "FileError", error);
  py::register_exception<LateError>(module, "LateError", file_error);
  py::register_exception<ValueError>(module, "InputError",
                                     py::make_tuple(error, py::handle(PyExc_ValueError)));
}

void bind_data(py::module_& module) {
  py::class_<AssemblyOptions>(module, "Options")
      .def(py::init<>())
      .def_readwrite("defines", &AssemblyOptions::defines)
      .def_readwrite("include_folders", &AssemblyOptions::include_folders)
      .def_readwrite("entry", &AssemblyOptions::entry)
      .def_readwrite("sizes", &AssemblyOptions::sizes)
      .def_readwrite("public_inputs", &AssemblyOptions::public_inputs)
      .def_readwrite("bound", &AssemblyOptions::bound)
      .def_readwrite("name", &AssemblyOptions::name);
  bind_stored<Program>(module, "Program")
      .def_static("load", &Program::load, Unlocked())
      .def_static("assemble", &Program::assemble, Unlocked())
      .def_static("compile", &compile, Unlocked())
      .def_static("compile_files", &compile_files, Unlocked())
      .def("listing", &Program::listing)
      .def("interface", &Program::interface)
      .def("secret_inputs", &Program::secret_inputs)
      .def("public_inputs", &Program::public_inputs)
      .def("outputs", &Program::outputs);
  bind_stored<SealedProgram>(module, "SealedProgram")
      .def_static("load", &SealedProgram::load, Unlocked())
      .def("size_class", [](const SealedProgram& program) { return name_of(program.size_class()); })
      .def("interface", &SealedProgram::interface);
  bind_stored<Ciphertext>(module, "Ciphertext")
      .def_static("load", &Ciphertext::load, Unlocked())
      .def("records", &Ciphertext::records)
      .def("skipped_rows", &Ciphertext::skipped_rows)
      .def("pick",
           [](const Ciphertext& whole, const std::vector<std::pair<std::string, std::string>>& names) {
             std::vector<Pick> picks;
             picks.reserve(names.size());
             for (const auto& [new_name, name] : names) picks.push_back({name, new_name});
             return whole.pick(picks);
           });
  py::class_<Beside>(module, "Beside")
      .def(py::init<const std::string&, const Ciphertext&>(), Unlocked())
      .def(py::init<const std::string&, const Release&>(), Unlocked())
      .def("row_of", &Beside::row_of);
  bind_key<SecretKey>(module, "SecretKey");
  bind_key<PublicKey>(module, "PublicKey");
  bind_key<ServerKey>(module, "ServerKey");
}

void bind_trustees(py::module_& module) {
  bind_key<TrusteeKey>(module, "TrusteeKey");
  py::class_<TrusteeKeys>(module, "TrusteeKeys")
      .def("save", &TrusteeKeys::save, Unlocked())
      .def(py::init<PublicKey, ServerKey, std::vector<TrusteeKey>>())
      .def_static("load", &TrusteeKeys::load, Unlocked())
      .def_readonly("public_key", &TrusteeKeys::public_key)
      .def_readonly("server_key", &TrusteeKeys::server_key)
      .def_readonly("trustees", &TrusteeKeys::trustees);
  bind_stored<Release>(module, "Release")
      .def_static("load", &Release::load, Unlocked())
      .def("records", &Release::records)
      .def("outputs", &Release::outputs)
      .def("skipped_rows", &Release::skipped_rows);
  bind_stored<Part>(module, "Part")
      .def_static("load", &Part::load, Unlocked())
      .def("trustee", &Part::trustee);
  module.def("quorum_of", [](const ServerKey& key) {
    const std::optional<Quorum> quorum = quorum_of(key);
    return quorum ? std::optional(std::pair(quorum->needed, quorum->trustees)) : std::nullopt;
  });
}

void bind_calls(py::module_& module) {
  module.def("version", &version);
  module.def(
      "save_keys",
      [](const SecretKey& secret, const PublicKey& public_key, const ServerKey& server,
         const std::string& folder, bool force) { Keys{secret, public_key, server}.save(folder, force); },
      Unlocked());
  py::class_<Call>(module, "Call")
      .def(py::init<unsigned, const std::string&, bool, uint64_t>())
      .def("stop", &Call::stop)
      .def("done", &Call::done)
      .def("warnings", &Call::warnings)
      .def("take_printed", &Call::take_printed)
      .def("set_checkpoint_seconds", &Call::set_checkpoint_seconds)
      .def("keygen", &Call::keygen, Unlocked())
      .def("simulate", &Call::simulate, Unlocked())
      .def("count_cycles", &Call::count_cycles, Unlocked())
      .def("cost", &Call::cost, Unlocked())
      .def("encrypt", &Call::encrypt<SecretKey>, Unlocked())
      .def("encrypt", &Call::encrypt<PublicKey>, Unlocked())
      .def("seal", &Call::seal<SecretKey>, Unlocked())
      .def("seal", &Call::seal<PublicKey>, Unlocked())
      .def("run", &Call::run, Unlocked())
      .def("run_together", &Call::run_together, Unlocked())
      .def("decrypt", &Call::decrypt, Unlocked())
      .def("deal", &Call::deal, Unlocked())
      .def("release", &Call::release, Unlocked())
      .def("approve", &Call::approve, Unlocked())
      .def("combine", &Call::combine, Unlocked());
}

/// For the client and the server.
void bind_exchange(py::module_& module) {
  module.def("public_records", &api::public_records, Unlocked());
  module.def("check_inputs", &api::check_inputs, Unlocked());
  module.def("element_names", &api::element_names, Unlocked());
  module.def("elements_given", &api::elements_given, Unlocked());
  module.def("concatenate", &api::concatenate, Unlocked());
  module.def("read_text", [](const std::string& path) {
    const api::TextFile file(path);
    api::TextStream stream(file);
    return py::bytes(std::string(std::istreambuf_iterator<char>(&stream), {}));
  });
}

}  // namespace
}  // namespace lutra

PYBIND11_MODULE(_core, module) {
  lutra::bind_errors(module);
  lutra::bind_values(module);
  lutra::bind_data(module);
  lutra::bind_trustees(module);
  lutra::bind_calls(module);
  lutra::bind_exchange(module);
}
