#pragma once

#include <pybind11/pybind11.h>

namespace lutra {

/// Fields, values on their way in, and outcomes on their way out.
void bind_values(pybind11::module_& module);

}  // namespace lutra
