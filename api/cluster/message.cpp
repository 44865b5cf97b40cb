#include "api/cluster/message.h"

#include <fmt/core.h>

#include "lutra/error.h"

namespace lutra::api {

void Channel::send(unsigned rank, RankMessage message) const {
  Checkpoint body = run_;
  body.report = std::move(message.report);
  if (message.group) body.groups.push_back(std::move(*message.group));
  std::vector<uint8_t> bytes;
  files::Writer writer(bytes, files::Kind::Checkpoint, key_);
  writer.write<RankMessage::Type>(message.type);
  writer.write<uint64_t>(message.first);
  writer.write<uint64_t>(message.records);
  write_checkpoint(writer, body);
  writer.commit();
  cluster_.send(rank, bytes);
}

std::optional<std::pair<unsigned, RankMessage>> Channel::poll() const {
  std::optional<Cluster::Message> arrived = cluster_.poll();
  if (!arrived) return std::nullopt;
  files::Reader reader(std::move(arrived->bytes), fmt::format("a message from rank {}", arrived->sender));
  RankMessage message = {reader.read_enum(RankMessage::Type::Stopped, "its type is unknown"),
                         reader.read<uint64_t>(), reader.read<uint64_t>()};
  Checkpoint body = read_checkpoint(reader);
  if (const char* difference =
          reader.key() != key_ ? "a different key" : difference_between(reader, body, run_)) {
    throw Error(fmt::format("rank {} has a run with {}; all ranks must be given the same command and files",
                            arrived->sender, difference));
  }
  reader.require(message.type != RankMessage::Type::Put || !body.groups.empty(), "it brings no records");
  if (!body.groups.empty()) message.group = std::move(body.groups.front());
  message.report = std::move(body.report);
  return std::pair(arrived->sender, std::move(message));
}

}  // namespace lutra::api
