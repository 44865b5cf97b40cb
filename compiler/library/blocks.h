// Copying and filling in units of WIDTH bits, so that the elements of an array move whole.
#define UNIT JOIN(uint, WIDTH, _t)

void JOIN(__lutra_, copy, WIDTH)(UNIT* to, const UNIT* from, size_t bytes) {
  if (bytes % sizeof(UNIT) != 0) return __lutra_copy8((uint8_t*)to, (const uint8_t*)from, bytes);
  for (size_t done = 0; done < bytes; done += sizeof(UNIT)) *to++ = *from++;
}

void JOIN(__lutra_, move, WIDTH)(UNIT* to, const UNIT* from, size_t bytes) {
  if (bytes % sizeof(UNIT) != 0) return __lutra_move8((uint8_t*)to, (const uint8_t*)from, bytes);
  if (to <= from || (uintptr_t)to - (uintptr_t)from > INT32_MAX)
    return JOIN(__lutra_, copy, WIDTH)(to, from, bytes);
  for (size_t left = bytes / sizeof(UNIT); left > 0; left--) to[left - 1] = from[left - 1];
}

void JOIN(__lutra_, fill, WIDTH)(UNIT* to, uint8_t byte, size_t bytes) {
  if (bytes % sizeof(UNIT) != 0) return __lutra_fill8((uint8_t*)to, byte, bytes);
  const UNIT pattern = byte * (UNIT)(UINT64_MAX / 0xff);
  for (size_t done = 0; done < bytes; done += sizeof(UNIT)) *to++ = pattern;
}

#undef UNIT
#undef WIDTH
