#include "cli/ranks.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <filesystem>
#include <thread>

#include "cli/console.h"
#include "cli/mpi/world.h"
#include "lutra/error.h"

namespace lutra::cli {
namespace {

/// Most failures come to every rank, and all stops do. This long a wait lets rank 0 save, and be the one to
/// speak.
constexpr std::chrono::seconds kTurnOfFirstRank{10};

bool is_one_of_many_ranks() {
  if (environment("LUTRA_MPI") == "0") return false;
  // Open MPI's mpirun, Hydra and srun --mpi=pmi2 give the size; srun --mpi=pmix does not.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (!environment(name).empty()) return environment(name) != "1";
  }
  return !environment("PMIX_RANK").empty();
}

mpi::World& join_world() {
  const auto path = std::filesystem::read_symlink("/proc/self/exe").replace_filename("lutra_mpi.so");
  // MPI's own plug-ins need its symbols.
  void* module = ::dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
  void* join = module != nullptr ? ::dlsym(module, mpi::kJoin) : nullptr;
  if (join == nullptr) {
    throw Error(fmt::format(
        "started by an MPI launcher, but cannot load {}; install Open MPI and build again", ::dlerror()));
  }
  mpi::World* world = reinterpret_cast<decltype(&lutra_mpi_join)>(join)();
  if (world == nullptr) throw Error("this MPI cannot be used from threads: MPI_THREAD_SERIALIZED is needed");
  return *world;
}

}  // namespace

Status on_every_rank(const Arguments& arguments, Command command) {
  if (!is_one_of_many_ranks()) return command(arguments);
  mpi::World& world = join_world();
  const bool is_first = world.rank() == 0;
  Arguments own = arguments;
  own.run.cluster = &world;
  if (own.machine.threads == 0) own.machine.threads = world.fair_threads();
  if (!is_first) {
    own.machine.warn = {};
    own.stats.clear();
  }
  Status status = Status::Failed;
  try {
    status = command(own);
    if (status != Status::Done && !is_first) std::this_thread::sleep_for(kTurnOfFirstRank);
  } catch (const LateError& error) {
    log_error(error.what());
    status = Status::FailedLate;
  } catch (const std::exception& error) {
    if (!is_first) std::this_thread::sleep_for(kTurnOfFirstRank);
    log_error(is_first ? error.what() : fmt::format("rank {}: {}", world.rank(), error.what()));
  }
  status == Status::Done ? world.finish() : world.abort(static_cast<int>(status));
  return status;
}

}  // namespace lutra::cli
