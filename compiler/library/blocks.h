// Copying and filling in units of WIDTH bits, so that the elements of an array move whole.
#define UNIT JOIN(uint, WIDTH, _t)

void JOIN(__lutra_, copy, WIDTH)(UNIT* to, const UNIT* from, size_t bytes) {
  if (bytes % sizeof(UNIT) != 0) return __lutra_copy8((uint8_t*)to, (const uint8_t*)from, bytes);
  for (size_t done = 0; done < bytes; done += sizeof(UNIT)) *to++ = *from++;
}

// These step one pointer and no count, so that they are cheap from a secret place too.
void JOIN(__lutra_, move, WIDTH)(UNIT* to, const UNIT* from, size_t bytes) {
  if (bytes % sizeof(UNIT) != 0) return __lutra_move8((uint8_t*)to, (const uint8_t*)from, bytes);
  const ptrdiff_t gap = (uintptr_t)from - (uintptr_t)to;
  if (gap > INT32_MAX || gap < INT32_MIN) return JOIN(__lutra_, copy, WIDTH)(to, from, bytes);
  UNIT* end = (UNIT*)end_of_block(to, bytes);
  if (gap >= 0) {
    for (; to < end; to++) *to = *(UNIT*)((char*)to + gap);
  } else {
    for (; end > to; end--) end[-1] = *(UNIT*)((char*)(end - 1) + gap);
  }
}

void JOIN(__lutra_, fill, WIDTH)(UNIT* to, uint8_t byte, size_t bytes) {
  if (bytes % sizeof(UNIT) != 0) return __lutra_fill8((uint8_t*)to, byte, bytes);
  const UNIT pattern = byte * (UNIT)(UINT64_MAX / 0xff);
  for (const UNIT* end = (UNIT*)end_of_block(to, bytes); to < end; to++) *to = pattern;
}

#undef UNIT
#undef WIDTH
