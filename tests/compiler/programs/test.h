#include <lutra.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C"
#endif
    LUTRA_ENTRY void
    test(const uint8_t in[16], LUTRA_OUTPUT uint64_t out[32]);

/// The inputs from `at` on, as a value of that type.
#define INPUT(type, at)                        \
  ({                                           \
    type value_;                               \
    memcpy(&value_, in + (at), sizeof value_); \
    value_;                                    \
  })
