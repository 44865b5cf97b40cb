#pragma once

#include "runtime/laurent/parameters.h"
#include "runtime/table_backend.h"

/// The `laurent` backend: tables of up to eight bits, for as many records at once as there are slots.
namespace lutra::runtime::laurent {

void write_key(const SecretKey& secret, files::Writer& writer);
std::shared_ptr<const BackendKey> read_key(files::Reader& reader, const lhe::Parameters& parameters);
const TableQuotes& quotes();

/// What follows the parameters in the key's section. Tests call these with a small ring.
void write_key_body(const SecretKey& secret, files::Writer& writer, const Parameters& parameters);
std::shared_ptr<const TableBackend> read_key_body(files::Reader& reader, const Parameters& parameters);
TableLimits limits_of(const Parameters& parameters);

/// The residue m whose m / p is nearest to where `lhe` puts the digit of `value`.
uint32_t digit_residue(unsigned value, uint32_t prime);

/// The variance of a digit that leaves, around its residue's place.
double exit_variance(const Parameters& parameters);

}  // namespace lutra::runtime::laurent
