#include "runtime/amortized/parameters.h"

namespace lutra::runtime::amortized {
namespace {

/// Calls `use` on each field, in the order of the files.
template <class Use>
void for_each_field(Parameters& parameters, const Use& use) {
  auto& [output, sparse, reduction] = parameters.batch;
  LoneParameters& lone = parameters.lone;
  use(sparse.kind);
  for (uint32_t* size : {&output.degree, &sparse.degree, &sparse.weight, &sparse.gap_bits, &sparse.magnitude,
                         &sparse.digit_bits, &lone.dimension}) {
    use(*size);
  }
  for (double* log2_sigma : {&output.log2_sigma, &sparse.log2_sigma, &lone.log2_sigma}) use(*log2_sigma);
  for (Gadget* gadget : {&output.masks, &output.body, &output.automorphism, &reduction, &lone.key_switch}) {
    use(gadget->base);
    use(gadget->levels);
  }
}

}  // namespace

void write_parameters(files::Writer& writer, const Parameters& parameters) {
  Parameters fields = parameters;
  for_each_field(fields, [&]<class Field>(const Field& field) { writer.write<Field>(field); });
}

Parameters read_parameters(files::Reader& reader) {
  Parameters parameters;
  for_each_field(parameters, [&]<class Field>(Field& field) { field = reader.read<Field>(); });
  reader.require(
      parameters == kSafeParameters,
      "unusable parameters: those of the amortized backend are not a set that this release knows to be safe");
  return parameters;
}

}  // namespace lutra::runtime::amortized
