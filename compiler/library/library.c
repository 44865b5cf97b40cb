// The C library of compiled programs. It is compiled like them, and may count on the machine's meanings: a
// shift by the width or more gives 0, and 0 has as many leading zeros as it has bits.
#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define JOIN_(a, b, c) a##b##c
#define JOIN(a, b, c) JOIN_(a, b, c)

// A length that would lead backwards must fault as well.
static char* end_of_block(void* block, size_t bytes) {
  return (char*)block + (bytes < INT32_MAX ? bytes : INT32_MAX);
}

#define WIDTH 8
#include "blocks.h"
#define WIDTH 16
#include "blocks.h"
#define WIDTH 32
#include "blocks.h"
#define WIDTH 64
#include "blocks.h"

#define WIDTH 32
#define FRACTION_BITS 23
#include "float.h"
#define WIDTH 64
#define FRACTION_BITS 52
#include "float.h"

#include "ctype.h"
#include "math.h"
#include "stdlib.h"
#include "string.h"
