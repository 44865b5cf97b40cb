#pragma once

namespace lutra::vm {

/// How many times slower this processor transforms a polynomial than the one that the cost model was fitted
/// on. Measuring it takes 30 ms.
double measure_slowness();

}  // namespace lutra::vm
