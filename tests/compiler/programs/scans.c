// Loops that move through a text by words, runs and escapes, and blocks that start at a secret place.

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "test.h"

static bool is_letter(char c) {
  if (c >= 'a' && c <= 'z') return true;
  return c == '_';
}

static int count_words(const char* p) {
  int words = 0;
  while (isspace(*p)) p++;
  while (*p) {
    words++;
    while (*p && !isspace(*p)) p++;
    while (isspace(*p)) p++;
  }
  return words;
}

static int longest_name(const char* text) {
  int longest = 0;
  for (int i = 0; text[i];) {
    while (text[i] && !is_letter(text[i])) i++;
    const int start = i;
    while (is_letter(text[i])) i++;
    if (i - start > longest) longest = i - start;
  }
  return longest;
}

static uint8_t add_numbers(const char* text) {
  uint8_t total = 0;
  for (int i = 0; i < 16; i++) {
    if (!isdigit(text[i])) continue;
    uint8_t number = 0;
    while (isdigit(text[i])) number = number * 10 + text[i++] - '0';
    total += number;
    i--;
  }
  return total;
}

static int count_fields(const char* text, char separator) {
  int fields = 0;
  for (int i = 0; i < 16;) {
    while (i < 16 && text[i] == separator) i++;
    if (i < 16) fields++;
    while (i < 16 && text[i] != separator) i++;
  }
  return fields;
}

static int count_characters(const uint8_t* bytes) {
  int characters = 0;
  for (int i = 0; i < 16; characters++) {
    if (bytes[i] < 0x80) {
      i++;
    } else if (bytes[i] < 0xe0) {
      i += 2;
    } else {
      i += 3;
    }
  }
  return characters;
}

void test(const uint8_t in[16], uint64_t out[32]) {
  char text[17] = {0};
  for (int i = 0; i < 16; i++) text[i] = in[i] == 255 ? 0 : " a7\t_1z,"[in[i] % 8];
  *out++ = count_words(text) | longest_name(text) << 8 | count_fields(text, text[3]) << 16;
  *out++ = add_numbers(text) | count_characters(in) << 8;

  uint8_t lengths[8] = {0};
  for (int i = 0, runs = 0; i < 8;) {
    int j = i + 1;
    while (j < 8 && in[j] >> 7 == in[i] >> 7) j++;
    lengths[runs++] = j - i;
    i = j;
  }
  memcpy(out++, lengths, 8);

  int kept = 0;
  for (int i = 0; text[i]; i++) {
    if (text[i] != ' ') text[kept++] = text[i];
  }
  memcpy(out, text, 16), out += 2;

  uint16_t row[8];
  const int k = in[0] % 8;
  memcpy(row, in, 16);
  memmove(row + k, row + k + 1, (7 - k) * sizeof *row);
  memcpy(out, row, 16), out += 2;
  memmove(row + k + 1, row + k, (7 - k) * sizeof *row);
  memset(row + in[1] % 4, in[2], in[3] % 8);
  memcpy(out, row, 16);
}
