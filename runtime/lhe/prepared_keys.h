#pragma once

#include "runtime/core/automorphisms.h"
#include "runtime/core/scheme_switch.h"
#include "runtime/keys.h"
#include "runtime/lhe/shapes.h"

namespace lutra::runtime::lhe {

/// The `lhe` section of a server key, ready for the kernels. The members are in the order of the file.
struct PreparedKeys : BackendKey {
  static constexpr Backend kBackend = Backend::Lhe;

  PreparedKeys(files::Reader& reader, const Parameters& checked);

  /// Completes a selector from one encryption of its bit for each level.
  void fill(Selector& selector, unsigned level, const Leaf& ciphertext) const;

  Parameters parameters;
  ModuleKeySwitch key_switch;
  Matrices rotation;
  Automorphisms trace;
  Automorphisms expansion;
  SchemeSwitch scheme_switch;
};

/// The key of zeros and ones that a refresh switches to.
Guarded<int8_t> small_key(const SecretKey& secret);

void write_key(const SecretKey& secret, files::Writer& writer);
std::shared_ptr<const BackendKey> read_key(files::Reader& reader, const Parameters& parameters);

}  // namespace lutra::runtime::lhe
