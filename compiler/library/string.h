// <string.h>. Where it can, each function makes one walk with a public place, and acts when it finds its end:
// a second loop that started from there would have a secret address at every step.
void* memcpy(void* to, const void* from, size_t bytes) { return __builtin_memcpy(to, from, bytes); }
void* memmove(void* to, const void* from, size_t bytes) { return __builtin_memmove(to, from, bytes); }
void* memset(void* to, int byte, size_t bytes) { return __builtin_memset(to, byte, bytes); }
void* mempcpy(void* to, const void* from, size_t bytes) { return (char*)memcpy(to, from, bytes) + bytes; }
void bcopy(const void* from, void* to, size_t bytes) { memmove(to, from, bytes); }
void bzero(void* to, size_t bytes) { __builtin_memset(to, 0, bytes); }
void explicit_bzero(void* to, size_t bytes) { bzero(to, bytes); }

void* memccpy(void* to, const void* from, int last, size_t bytes) {
  uint8_t* out = to;
  for (size_t k = 0; k < bytes; k++) {
    if ((out[k] = ((const uint8_t*)from)[k]) == (uint8_t)last) return out + k + 1;
  }
  return NULL;
}

int memcmp(const void* first, const void* second, size_t bytes) {
  const uint8_t *a = first, *b = second;
  for (size_t k = 0; k < bytes; k++) {
    if (a[k] != b[k]) return a[k] - b[k];
  }
  return 0;
}
int bcmp(const void* a, const void* b, size_t bytes) { return memcmp(a, b, bytes); }

void* memchr(const void* block, int byte, size_t bytes) {
  for (size_t k = 0; k < bytes; k++) {
    if (((const uint8_t*)block)[k] == (uint8_t)byte) return (uint8_t*)block + k;
  }
  return NULL;
}

void* memrchr(const void* block, int byte, size_t bytes) {
  uint8_t* last = NULL;
  for (size_t k = 0; k < bytes; k++) {
    if (((const uint8_t*)block)[k] == (uint8_t)byte) last = (uint8_t*)block + k;
  }
  return last;
}

void* memmem(const void* block, size_t bytes, const void* wanted, size_t length) {
  for (size_t k = 0; k + length <= bytes; k++) {
    if (memcmp((const uint8_t*)block + k, wanted, length) == 0) return (uint8_t*)block + k;
  }
  return NULL;
}

size_t strnlen(const char* text, size_t most) {
  size_t length = 0;
  while (length < most && text[length] != 0) length++;
  return length;
}

size_t strlen(const char* text) {
  size_t length = 0;
  while (text[length] != 0) length++;
  return length;
}

char* stpcpy(char* to, const char* from) {
  while ((*to = *from++) != 0) to++;
  return to;
}
char* strcpy(char* to, const char* from) { return stpcpy(to, from), to; }

char* strncpy(char* to, const char* from, size_t bytes) {
  size_t k = 0;
  for (char c = 1; k < bytes; k++) {
    // Past the end of `from`, only zeros.
    if (c != 0) c = from[k];
    to[k] = c;
  }
  return to;
}
char* stpncpy(char* to, const char* from, size_t bytes) {
  return strncpy(to, from, bytes) + strnlen(from, bytes);
}

size_t strxfrm(char* to, const char* from, size_t bytes) {
  for (size_t k = 0; k < bytes && (to[k] = from[k]) != 0; k++) continue;
  return strlen(from);
}

char* strncat(char* to, const char* from, size_t most) {
  char* end = to + strlen(to);
  for (size_t k = 0;; k++) {
    if ((end[k] = k < most ? from[k] : 0) == 0) return to;
  }
}
char* strcat(char* to, const char* from) { return stpcpy(to + strlen(to), from), to; }

static int compare_texts(const char* a, const char* b, size_t most, bool ignores_case) {
  for (size_t k = 0; k < most; k++) {
    const uint8_t x = ignores_case ? tolower((uint8_t)a[k]) : a[k],
                  y = ignores_case ? tolower((uint8_t)b[k]) : b[k];
    if (x != y) return x - y;
    if (x == 0 || y == 0) break;
  }
  return 0;
}
int strcmp(const char* a, const char* b) { return compare_texts(a, b, SIZE_MAX, false); }
int strncmp(const char* a, const char* b, size_t most) { return compare_texts(a, b, most, false); }
int strcasecmp(const char* a, const char* b) { return compare_texts(a, b, SIZE_MAX, true); }
int strncasecmp(const char* a, const char* b, size_t most) { return compare_texts(a, b, most, true); }
int strcoll(const char* a, const char* b) { return strcmp(a, b); }

char* strchr(const char* text, int c) {
  for (;; text++) {
    if (*text == (char)c) return (char*)text;
    if (*text == 0) return NULL;
  }
}

char* strrchr(const char* text, int c) {
  for (const char* last = NULL;; text++) {
    if (*text == (char)c) last = text;
    if (*text == 0) return (char*)last;
  }
}

char* strchrnul(const char* text, int c) {
  while (*text != (char)c && *text != 0) text++;
  return (char*)text;
}
char* index(const char* text, int c) { return strchr(text, c); }
char* rindex(const char* text, int c) { return strrchr(text, c); }

static bool is_among(char c, const char* set) {
  for (; *set != 0; set++) {
    if (*set == c) return true;
  }
  return false;
}

static size_t span(const char* text, const char* set, bool is_inside) {
  size_t length = 0;
  while (text[length] != 0 && is_among(text[length], set) == is_inside) length++;
  return length;
}
size_t strspn(const char* text, const char* set) { return span(text, set, true); }
size_t strcspn(const char* text, const char* set) { return span(text, set, false); }

char* strpbrk(const char* text, const char* set) {
  for (; *text != 0; text++) {
    if (is_among(*text, set)) return (char*)text;
  }
  return NULL;
}

static char* find_text(const char* text, const char* word, bool ignores_case) {
  for (;; text++) {
    for (size_t k = 0;; k++) {
      if (word[k] == 0) return (char*)text;
      if (ignores_case ? tolower((uint8_t)word[k]) != tolower((uint8_t)text[k]) : word[k] != text[k]) break;
    }
    if (*text == 0) return NULL;
  }
}
char* strstr(const char* text, const char* word) { return find_text(text, word, false); }
char* strcasestr(const char* text, const char* word) { return find_text(text, word, true); }

char* strsep(char** rest, const char* separators) {
  char* token = *rest;
  if (token == NULL) return NULL;
  for (char* at = token;; at++) {
    if (*at == 0) return *rest = NULL, token;
    if (is_among(*at, separators)) return *at = 0, *rest = at + 1, token;
  }
}

char* strtok_r(char* text, const char* separators, char** rest) {
  char* token = NULL;
  for (char* at = text != NULL ? text : *rest;; at++) {
    if (*at == 0) return *rest = at, token;
    if (!is_among(*at, separators)) {
      if (token == NULL) token = at;
    } else if (token != NULL) {
      return *at = 0, *rest = at + 1, token;
    }
  }
}

char* strtok(char* text, const char* separators) {
  static char* rest;
  return strtok_r(text, separators, &rest);
}

char* strdup(const char* text) { return strcpy(malloc(strlen(text) + 1), text); }
char* strndup(const char* text, size_t most) {
  const size_t length = strnlen(text, most);
  return memcpy(malloc(length + 1), text, length);
}

int ffs(int n) { return __builtin_ffs(n); }
int ffsl(long n) { return __builtin_ffsl(n); }
int ffsll(long long n) { return ffsl(n); }
