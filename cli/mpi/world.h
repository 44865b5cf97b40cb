#pragma once

#include "lutra/cluster.h"

/// MPI lives in a module that the command loads only under a launcher, so it starts as fast without, and runs
/// where MPI is not installed.
namespace lutra::mpi {

/// All the ranks of the job. A failure of MPI itself ends them all.
class World : public Cluster {
 public:
  /// This rank's part of the cores that it may use, which other ranks on its machine may use too.
  virtual unsigned fair_threads() const = 0;
  /// Waits for every rank to call it, and ends MPI.
  virtual void finish() = 0;
  /// Ends every rank.
  virtual void abort(int status) = 0;
};

/// The name of the module's one function.
inline constexpr const char* kJoin = "lutra_mpi_join";

}  // namespace lutra::mpi

/// Starts MPI. Null if it cannot be called from several threads in turn.
extern "C" lutra::mpi::World* lutra_mpi_join();
