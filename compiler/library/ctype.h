// The "C" locale. Each test is a few comparisons, where the host's is a look-up in a table of words.
static int is_between(int c, int low, int high) { return (c >= low) & (c <= high); }

int isdigit(int c) { return is_between(c, '0', '9'); }
int islower(int c) { return is_between(c, 'a', 'z'); }
int isupper(int c) { return is_between(c, 'A', 'Z'); }
int isalpha(int c) { return is_between(c | 0x20, 'a', 'z'); }
int isalnum(int c) { return isalpha(c) | isdigit(c); }
int isxdigit(int c) { return isdigit(c) | is_between(c | 0x20, 'a', 'f'); }
int isblank(int c) { return (c == ' ') | (c == '\t'); }
int isspace(int c) { return (c == ' ') | is_between(c, '\t', '\r'); }
int iscntrl(int c) { return is_between(c, 0, 0x1f) | (c == 0x7f); }
int isprint(int c) { return is_between(c, ' ', '~'); }
int isgraph(int c) { return is_between(c, '!', '~'); }
int ispunct(int c) { return isgraph(c) & !isalnum(c); }
int isascii(int c) { return is_between(c, 0, 0x7f); }
int toascii(int c) { return c & 0x7f; }
int tolower(int c) { return isupper(c) ? c | 0x20 : c; }
int toupper(int c) { return islower(c) ? c & ~0x20 : c; }
