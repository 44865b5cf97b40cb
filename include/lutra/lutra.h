#pragma once

/// The whole public interface. Start with `Machine`.
#include "lutra/cluster.h"
#include "lutra/debugger.h"
#include "lutra/editors.h"
#include "lutra/error.h"
#include "lutra/machine.h"
