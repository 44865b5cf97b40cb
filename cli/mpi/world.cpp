#include "cli/mpi/world.h"

#include <mpi.h>
#include <sched.h>

#include <algorithm>
#include <chrono>
#include <thread>

namespace lutra::mpi {
namespace {

/// MPI_Wait spins, which would take a core from the ranks that still work.
void await(MPI_Request& request) {
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done == 0;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

unsigned share_of_cores() {
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  int neighbours = 0;
  MPI_Comm_size(machine, &neighbours);
  cpu_set_t own = {};
  sched_getaffinity(0, sizeof own, &own);
  std::vector<cpu_set_t> all(neighbours);
  MPI_Allgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, machine);
  MPI_Comm_free(&machine);
  const auto sharers = std::ranges::count_if(all, [&](cpu_set_t other) {
    CPU_AND(&other, &other, &own);
    return CPU_COUNT(&other) > 0;
  });
  return std::max<int64_t>(1, CPU_COUNT(&own) / std::max<int64_t>(1, sharers));
}

class MpiWorld final : public World {
 public:
  MpiWorld() {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
  }

  unsigned rank() const override { return rank_; }
  unsigned size() const override { return size_; }
  unsigned fair_threads() const override { return threads_; }

  void send(unsigned rank, std::span<const uint8_t> bytes) override {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, static_cast<int>(rank), 0,
              MPI_COMM_WORLD, &request);
    await(request);
  }

  std::optional<Message> poll() override {
    int found = 0;
    MPI_Status status;
    // A probe may only make the progress that lets the next one find the message.
    for (int tries = 2; tries > 0 && found == 0; --tries)
      MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, &status);
    if (found == 0) return std::nullopt;
    int count = 0;
    MPI_Get_count(&status, MPI_BYTE, &count);
    Message message = {static_cast<unsigned>(status.MPI_SOURCE), std::vector<uint8_t>(count)};
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(message.bytes.data(), count, MPI_BYTE, status.MPI_SOURCE, 0, MPI_COMM_WORLD, &request);
    await(request);
    return message;
  }

  void finish() override {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    await(request);
    MPI_Finalize();
  }

  void abort(int status) override { MPI_Abort(MPI_COMM_WORLD, status); }

 private:
  int rank_ = 0;
  int size_ = 1;
  unsigned threads_ = share_of_cores();
};

}  // namespace
}  // namespace lutra::mpi

lutra::mpi::World* lutra_mpi_join() {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  if (provided < MPI_THREAD_SERIALIZED) return nullptr;
  static lutra::mpi::MpiWorld world;
  return &world;
}
