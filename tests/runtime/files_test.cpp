#include <cstring>
#include <limits>

#include "lutra/error.h"
#include "runtime/lhe/noise.h"
#include "runtime/registry.h"
#include "tests/runtime/support.h"

namespace lutra::runtime::test {
namespace {

using files::Kind;
using lhe::Bundle;
using lhe::Parameters;
using Bytes = std::vector<uint8_t>;

template <class Thing>
Bytes stored(Kind kind, const Thing& thing) {
  return file_of(kind, [&](files::Writer& writer) { thing.write(writer); });
}

template <class Thing>
Thing loaded(Bytes file) {
  files::Reader reader(std::move(file), "the file");
  Thing thing = Thing::read(reader);
  reader.expect_end();
  return thing;
}

/// `file` with its payload changed and a valid checksum.
template <class Change>
Bytes forged(const Bytes& file, const Change& change) {
  files::Reader reader(file, "");
  Bytes payload = reader.read_vector<uint8_t>(reader.remaining());
  change(payload);
  return file_of(reader.kind(), [&](files::Writer& writer) { writer.write_span(payload); });
}

template <class T>
Bytes with_value(const Bytes& file, size_t offset, T value) {
  return forged(file, [&](Bytes& payload) { std::memcpy(&payload.at(offset), &value, sizeof value); });
}

template <class Action>
std::string refusal_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

template <class Thing>
void check_refused(const Bytes& file, const char* cause) {
  CHECK(refusal_of([&] { loaded<Thing>(file); }).c_str() == doctest::Contains(cause));
}

Bundle as_result(const Bundle& bundle) {
  Buffer<lhe::Leaf> pages(bundle.pages());
  for (size_t i = 0; i < pages.size(); ++i) bundle.page(i, pages[i]);
  return Bundle::of_pages(pages, bundle.bytes(), bundle.noise());
}

}  // namespace

TEST_CASE("bytes of any length survive encryption and a file") {
  const auto secret = loaded<SecretKey>(stored(Kind::SecretKey, keys().secret));
  const auto public_key = loaded<PublicKey>(stored(Kind::PublicKey, keys().public_key));
  for (const size_t length : {0, 1, 32, 33, 256, 257, 3000}) {
    const Bytes bytes = random_bytes(length, length);
    const Bundle first = Bundle::encrypt(keys().secret, bytes);
    for (const Bundle& bundle : {first, Bundle::encrypt(public_key, bytes), as_result(first)}) {
      const auto copy = loaded<Bundle>(stored(Kind::Inputs, bundle));
      CHECK(copy.decrypt(secret) == bytes);
      CHECK(copy.fresh() == bundle.fresh());
      CHECK(copy.noise() == bundle.noise());
    }
  }
  const Bytes bytes = random_bytes(64, 1);
  CHECK(Bundle::encrypt(secret, bytes).decrypt(SecretKey::generate()) != bytes);
}

TEST_CASE("files are small") {
  const Bytes bytes(64);
  CHECK(keys().server_file.size() <= 64'000'000);
  CHECK(stored(Kind::Inputs, Bundle::encrypt(keys().secret, bytes)).size() <= 11'000);
  CHECK(stored(Kind::Inputs, Bundle::encrypt(keys().public_key, bytes)).size() <= 31'000);
  CHECK(stored(Kind::Result, as_result(Bundle::encrypt(keys().secret, bytes))).size() <= 6'300);
}

TEST_CASE("a stored secret key always derives the same secrets") {
  const Bytes file = forged(stored(Kind::SecretKey, keys().secret),
                            [](Bytes& payload) { std::fill(payload.end() - 32, payload.end(), 1); });
  const auto secret = loaded<SecretKey>(file);
  const auto digest = [](std::span<const int8_t> key) {
    return files::to_hex(files::digest_of(files::bytes_of(key.data(), key.size()))).substr(0, 16);
  };
  CHECK(digest(secret.ring_key().coefficients()) == "07efdf494158b325");
  CHECK(digest(secret.derive("lhe.lwe", 736, Distribution::Binary)) == "07e7d2e43bcb8216");
  CHECK(digest(secret.derive("lhe.lwe", 864, Distribution::BlockBinary)) == "8db9c5c7f1a6266a");
}

TEST_CASE("hostile parameters are refused") {
  const auto check = [](const char* cause, const auto& change) {
    Parameters parameters = lhe::default_parameters();
    change(parameters);
    const Bytes file =
        file_of(Kind::ServerKey, [&](files::Writer& writer) { write_parameters(writer, parameters); });
    check_refused<ServerKey>(file, cause);
    CHECK_THROWS_AS(SecretKey::generate(parameters), Error);
  };
  for (const uint32_t dimension : {0U, 448U, 736U, 896U, 865U, 1U << 31}) {
    check("dimension", [&](Parameters& p) { p.small_dimension = dimension; });
  }
  for (const Gadget gadget : {Gadget{0, 2}, Gadget{1, 2}, Gadget{16, 0}, Gadget{2, ~0U}, Gadget{~0U, 2}}) {
    check("gadget", [&](Parameters& p) { p.rotation = gadget; });
    check("gadget", [&](Parameters& p) { p.key_switch = gadget; });
    check("gadget", [&](Parameters& p) { p.selector = gadget; });
  }
  for (const double sigma : {-60.0, -std::numeric_limits<double>::infinity(), std::nan("")}) {
    check("security", [&](Parameters& p) { p.ring_log2_sigma = sigma; });
    check("security", [&](Parameters& p) { p.small_log2_sigma = sigma; });
  }
  for (const double sigma : {-10.0, 1e300, std::numeric_limits<double>::infinity()}) {
    check("failure rate", [&](Parameters& p) { p.ring_log2_sigma = sigma; });
    check("failure rate", [&](Parameters& p) { p.small_log2_sigma = sigma; });
  }
  check("failure rate", [](Parameters& p) { p.trace = Gadget::bits(20, 1); });
  check_refused<PublicKey>(with_value(stored(Kind::PublicKey, keys().public_key), 4, uint32_t{2048}), "ring");
}

TEST_CASE("hostile bundles are refused") {
  const Bytes file = stored(Kind::Result, as_result(Bundle::encrypt(keys().secret, Bytes(5))));
  check_refused<Bundle>(with_value(file, 0, uint8_t{3}), "unknown kind");
  check_refused<Bundle>(with_value(file, 0, uint8_t{2}), "more data");
  for (const uint64_t length : {uint64_t{257}, uint64_t{1} << 40, ~uint64_t{0}}) {
    check_refused<Bundle>(with_value(file, 1, length), "more data");
  }
  for (const double noise : {0.0, -1.0, 1e-12, 0.5, std::nan("")}) {
    check_refused<Bundle>(with_value(file, 9, noise), "noise bound");
  }
}

TEST_CASE("keys of the wrong kind or length are refused") {
  const Bytes secret = stored(Kind::SecretKey, keys().secret);
  const Bytes public_key = stored(Kind::PublicKey, keys().public_key);
  check_refused<SecretKey>(public_key, "is needed");
  check_refused<PublicKey>(secret, "is needed");
  check_refused<ServerKey>(secret, "is needed");
  check_refused<SecretKey>(forged(secret, [](Bytes& payload) { payload.pop_back(); }), "more data");
  check_refused<PublicKey>(forged(public_key, [](Bytes& payload) { payload.push_back(0); }), "left over");
}

TEST_CASE("a server key's sections are checked, and unknown ones passed over") {
  const auto sections = ServerKey::sections(files::Reader(keys().server_file, ""));
  REQUIRE(sections.size() == 1);
  CHECK(sections[0].backend == Backend::Lhe);

  const auto with_entries = [](size_t body, const std::vector<ServerKey::Section>& entries, size_t count) {
    return file_of(Kind::ServerKey, [&](files::Writer& writer) {
      write_parameters(writer, lhe::default_parameters());
      writer.write_span(Bytes(body));
      for (const auto& entry : entries) {
        writer.write<Backend>(entry.backend);
        writer.write<uint64_t>(entry.bytes);
      }
      writer.write<uint8_t>(count);
    });
  };
  check_refused<ServerKey>(with_entries(0, {}, 0), "first section");
  check_refused<ServerKey>(with_entries(0, {}, 200), "more data");
  check_refused<ServerKey>(with_entries(9, {{Backend::Lhe, 9}}, 1), "more data");
  check_refused<ServerKey>(with_entries(9, {{Backend::Lhe, 8}}, 1), "do not fill");
  check_refused<ServerKey>(with_entries(9, {{Backend::Lhe, ~uint64_t{0}}}, 1), "longer");
  check_refused<ServerKey>(with_entries(9, {{Backend::Lhe, 4}, {Backend::Lhe, 5}}, 2), "two sections");

  files::Reader newer(forged(keys().server_file,
                             [](Bytes& payload) {
                               payload.back() = 99;  // a second entry: an empty section of an unknown backend
                               payload.insert(payload.end(), {0, 0, 0, 0, 0, 0, 0, 0, 2});
                             }),
                      "server.key");
  CHECK(ServerKey::sections(newer).size() == 1);
  for (const BackendEntry& entry : registered_backends().subspan(1)) {
    files::Reader copy = newer;
    CHECK(refusal_of([&] { ServerKey::read(copy, {&entry.backend, 1}); }).c_str() ==
          doctest::Contains("keygen --backend"));
  }
  const ServerKey key = ServerKey::read(newer, std::array{Backend::Auto});
  CHECK(key.has(Backend::Lhe));
  CHECK(!key.has(Backend::Sorted));
}

}  // namespace lutra::runtime::test
