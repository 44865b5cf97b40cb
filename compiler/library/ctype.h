// The "C" locale. Each test is a few comparisons, where the host's is a look-up in a table of words. It gives
// what that does: the class's bit, which the host's header names.
#define __NO_CTYPE
#include <ctype.h>

static int is_between(int c, int low, int high) { return (c >= low) & (c <= high); }
static int is_letter(int c) { return is_between(c | 0x20, 'a', 'z'); }
static int is_space(int c) { return (c == ' ') | is_between(c, '\t', '\r'); }
/// In C++, where `isdigit` is no macro, gcc has its own.
int __lutra_is_digit(int c) { return is_between(c, '0', '9'); }

int isdigit(int c) { return _ISdigit * __lutra_is_digit(c); }
int islower(int c) { return _ISlower * is_between(c, 'a', 'z'); }
int isupper(int c) { return _ISupper * is_between(c, 'A', 'Z'); }
int isalpha(int c) { return _ISalpha * is_letter(c); }
int isalnum(int c) { return _ISalnum * (is_letter(c) | __lutra_is_digit(c)); }
int isxdigit(int c) { return _ISxdigit * (__lutra_is_digit(c) | is_between(c | 0x20, 'a', 'f')); }
int isblank(int c) { return _ISblank * ((c == ' ') | (c == '\t')); }
int isspace(int c) { return _ISspace * is_space(c); }
int iscntrl(int c) { return _IScntrl * (is_between(c, 0, 0x1f) | (c == 0x7f)); }
int isprint(int c) { return _ISprint * is_between(c, ' ', '~'); }
int isgraph(int c) { return _ISgraph * is_between(c, '!', '~'); }
int ispunct(int c) { return _ISpunct * (is_between(c, '!', '~') & !(is_letter(c) | __lutra_is_digit(c))); }
int isascii(int c) { return is_between(c, 0, 0x7f); }
int toascii(int c) { return c & 0x7f; }
int tolower(int c) { return is_between(c, 'A', 'Z') ? c | 0x20 : c; }
int toupper(int c) { return is_between(c, 'a', 'z') ? c & ~0x20 : c; }
