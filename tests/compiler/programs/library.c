#define _GNU_SOURCE
#include <arpa/inet.h>
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "test.h"

static int sign(int n) { return (n > 0) - (n < 0); }
static int compare_bytes(const void* a, const void* b) { return *(const uint8_t*)a - *(const uint8_t*)b; }
static long place(const void* found, const void* text) {
  return found ? (const char*)found - (const char*)text : -1;
}

void test(const uint8_t in[16], uint64_t out[32]) {
  char text[12] = {0}, word[3] = {0}, copy[12];
  for (int k = 0; k < 4; k++) text[k] = "\0a1-B ab"[in[k] & 7];
  for (int k = 0; k < 2; k++) word[k] = "\0a1-b Ab"[in[4 + k] & 7];
  text[4] = word[2] = 0;

  *out++ = strlen(text) + 8 * strnlen(text, 2);
  *out++ = sign(strcmp(text, word)) + 3 * sign(strncmp(text, word, 1)) + 9 * sign(strcasecmp(text, word)) +
           27 * sign(memcmp(text, word, 3));
  *out++ = place(strchr(text, word[0]), text) + 8 * place(strrchr(text, 'a'), text) +
           64 * place(memchr(text, 'B', 4), text);
  *out++ = place(strstr(text, word), text) + 8 * place(strpbrk(text, word), text);
  *out++ = strspn(text, word) + 8 * strcspn(text, "-b");
  *out++ = atoi(text);
  memset(copy, 'x', sizeof copy);
  strcat(strcpy(copy, text), word);
  memcpy(out++, copy, 8);
  strncat(strncpy(copy, text, 6), word, 1);
  memcpy(out++, copy, 8);
  *out++ = place(strtok(copy, "- "), copy);
  char* rest = strcpy(copy, text);
  strsep(&rest, "-b");
  *out++ = place(rest, copy) + 8 * place(stpncpy(copy, text, 3), copy) +
           64 * place(strchrnul(text, 'a'), text) + 512 * place(strcasestr(text, word), text);

  char number[5] = {0};
  for (int k = 0; k < 4; k++) number[k] = "0x19- F0"[in[12 + k] & 7];
  *out++ = strtol(number, &rest, 0);
  *out++ = place(rest, number) + 8 * strtoul(number, NULL, 16);
  *out++ = strtol("-99999999999999999999", NULL, 10) + strtoul("18446744073709551616", NULL, 10);
  *out++ = htonl(INPUT(uint32_t, 0)) + ntohs(in[4]);

  const int c = in[6];
  *out++ = isalpha(c) + isdigit(c) + isalnum(c) + isspace(c) + isupper(c) + islower(c) + ispunct(c) +
           isxdigit(c) + iscntrl(c) + isprint(c) + isgraph(c) + isblank(c);
  *out++ = toupper(c) << 8 | tolower(c);

  uint8_t sorted[4];
  memcpy(sorted, in + 8, 4);
  qsort(sorted, 4, 1, compare_bytes);
  memcpy(out++, sorted, 4);
  static const uint8_t kSteps[] = {0, 1, 3, 127, 255};
  *out++ = place(bsearch(in + 12, kSteps, 5, 1, compare_bytes), kSteps);

  uint8_t* grown = realloc(NULL, 11);
  memcpy(grown, in, 11);
  grown = realloc(grown, 16);
  memcpy(grown + 11, in + 11, 5);
  grown = realloc(grown, 13);
  memcpy(out++, grown + 5, 8);
  free(grown);

  // The host's functions work on public values.
  for (int k = 1; k < 3; k++) *out++ = 1e9 * (sin(k) + powf(k, 0.5f) + fmod(7.5, k));
}
