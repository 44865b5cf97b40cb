// Parts of <stdlib.h>, <stdio.h>, <stdarg.h> and <errno.h>. These are instructions of the machine.
void* malloc(size_t bytes);
void free(void* block);
size_t __lutra_size_of_allocation(void* block);
int printf(const char* format, ...);

/// The machine's allocations start as zeros.
void* calloc(size_t count, size_t size) {
  size_t bytes;
  return malloc(__builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes);
}
void* aligned_alloc(size_t alignment __attribute__((unused)), size_t bytes) { return malloc(bytes); }

/// It always moves the block. Whole words keep what is known of the addresses in it.
void* realloc(void* block, size_t bytes) {
  if (block != NULL && bytes == 0) return free(block), NULL;
  char* moved = malloc(bytes);
  const size_t had = __lutra_size_of_allocation(block), kept = had < bytes ? had : bytes;
  const size_t words = kept & ~(size_t)7;
  __lutra_copy64((uint64_t*)moved, block, words);
  __lutra_copy8((uint8_t*)moved + words, (uint8_t*)block + words, kept - words);
  free(block);
  return moved;
}

int abs(int n) { return n < 0 ? -n : n; }
long labs(long n) { return n < 0 ? -n : n; }
long long llabs(long long n) { return labs(n); }
intmax_t imaxabs(intmax_t n) { return labs(n); }

typedef struct {
  int quot, rem;
} div_t;
div_t div(int a, int b) { return (div_t){a / b, a % b}; }

typedef struct {
  long quot, rem;
} ldiv_t;
ldiv_t ldiv(long a, long b) { return (ldiv_t){a / b, a % b}; }
ldiv_t lldiv(long long a, long long b) { return ldiv(a, b); }

int atoi(const char* text) {
  bool has_begun = false, is_negative = false;
  int n = 0;
  // One walk, so that the place in the text stays public.
  for (;; text++) {
    if (__lutra_is_digit(*text)) {
      n = 10 * n + (*text & 0xf);
    } else if (has_begun || !(is_space(*text) | (*text == '+') | (*text == '-'))) {
      return is_negative ? -n : n;
    }
    is_negative |= *text == '-';
    has_begun = !is_space(*text);
  }
}

int* __errno_location(void) {
  static int error;
  return &error;
}

/// 36 for anything but a digit or a letter.
static int digit_of(char c) { return __lutra_is_digit(c) ? c & 0xf : is_letter(c) ? (c & 0x1f) + 9 : 36; }

/// One walk too. A number that does not fit becomes the nearest that does.
static unsigned long read_number(const char* text, char** end, int base, bool is_signed) {
  const char* last = text;
  const bool may_be_hex = base == 0 || base == 16;
  bool has_sign = false, is_negative = false, is_too_large = false;
  int taken = 0;  // Digits and the x of a prefix, counted to 2.
  unsigned long n = 0;
  for (;; text++) {
    if (*text == 0) break;
    if (taken == 0 && !has_sign && (is_space(*text) | (*text == '+') | (*text == '-'))) {
      has_sign = !is_space(*text);
      is_negative = *text == '-';
      continue;
    }
    if (base == 0) base = *text == '0' ? 8 : 10;
    if (may_be_hex && taken == 1 && n == 0 && (*text | 0x20) == 'x') {
      base = 16;
    } else if (digit_of(*text) < base) {
      is_too_large |= __builtin_mul_overflow(n, (unsigned)base, &n);
      is_too_large |= __builtin_add_overflow(n, (unsigned)digit_of(*text), &n);
      last = text + 1;
    } else {
      break;
    }
    taken = taken == 0 ? 1 : 2;
  }
  if (end != NULL) *end = (char*)last;
  const unsigned long most = is_signed ? (unsigned long)INT64_MAX + is_negative : UINT64_MAX;
  if (is_too_large | (n > most)) return *__errno_location() = ERANGE, most;
  return is_negative ? -n : n;
}
long strtol(const char* text, char** end, int base) { return read_number(text, end, base, true); }
long long strtoll(const char* text, char** end, int base) { return strtol(text, end, base); }
unsigned long strtoul(const char* text, char** end, int base) { return read_number(text, end, base, false); }
unsigned long long strtoull(const char* text, char** end, int base) { return strtoul(text, end, base); }
long atol(const char* text) { return strtol(text, NULL, 10); }
long long atoll(const char* text) { return atol(text); }

// Of <arpa/inet.h>, on a little-endian machine.
uint32_t htonl(uint32_t n) { return __builtin_bswap32(n); }
uint32_t ntohl(uint32_t n) { return htonl(n); }
uint16_t htons(uint16_t n) { return __builtin_bswap16(n); }
uint16_t ntohs(uint16_t n) { return htons(n); }

/// C++'s `shared_ptr` asks.
const char __libc_single_threaded = 1;

/// Stable like the host's, and by exchanges of neighbours, so that every address is public.
void qsort(void* array, size_t count, size_t size, int (*compare)(const void*, const void*)) {
  for (size_t sorted = 1; sorted < count; sorted++) {
    for (char* b = (char*)array + sorted * size; b != array; b -= size) {
      char* a = b - size;
      if (compare(a, b) <= 0) break;
      for (size_t k = 0; k < size; k += size % 4 == 0 ? 4 : 1) {
        if (size % 4 == 0) {
          const uint32_t word = *(uint32_t*)(a + k);
          *(uint32_t*)(a + k) = *(uint32_t*)(b + k);
          *(uint32_t*)(b + k) = word;
        } else {
          const char byte = a[k];
          a[k] = b[k];
          b[k] = byte;
        }
      }
    }
  }
}

void* bsearch(const void* key, const void* array, size_t count, size_t size,
              int (*compare)(const void*, const void*)) {
  if (count == 0) return NULL;
  char* middle = (char*)array + count / 2 * size;
  const int order = compare(key, middle);
  if (order == 0) return middle;
  return order < 0 ? bsearch(key, array, count / 2, size, compare)
                   : bsearch(key, middle + size, (count - 1) / 2, size, compare);
}

// Both streams are printf's.
void *stdout, *stderr;
int puts(const char* text) { return printf("%s\n", text); }
int putchar(int c) { return printf("%c", c), c; }
int fputs(const char* text, void* stream __attribute__((unused))) { return printf("%s", text); }
int fputc(int c, void* stream __attribute__((unused))) { return putchar(c); }
int putc(int c, void* stream) { return fputc(c, stream); }
int fflush(void* stream __attribute__((unused))) { return 0; }

/// Marks the host's registers as used up, so that va_arg takes every argument from `packed`.
void __lutra_start_arguments(va_list* list, void* packed) {
#if defined(__x86_64__)
  (*list)->gp_offset = 6 * 8;
  (*list)->fp_offset = 6 * 8 + 8 * 16;
  (*list)->overflow_arg_area = packed;
#elif defined(__aarch64__)
  list->__gr_offs = list->__vr_offs = 0;
  list->__stack = packed;
#else
  *list = packed;
#endif
}
void __lutra_copy_arguments(va_list* to, va_list* from) { __builtin_memcpy(to, from, sizeof *to); }
