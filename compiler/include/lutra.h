// Marks for C and C++ programs that Lutra compiles. To any other compiler they are nothing.
#ifndef LUTRA_MARKS_H
#define LUTRA_MARKS_H

// Lutra reads a file twice: for these marks, and then for its code.
#ifdef __LUTRA_READS_MARKS__
#define LUTRA_MARK_(text) __attribute__((__annotate__("lutra." text)))
#else
#define LUTRA_MARK_(text)
#endif
#define LUTRA_TEXT_(...) #__VA_ARGS__

/// On a function: it is the one to run.
#define LUTRA_ENTRY LUTRA_MARK_("entry")
/// On a parameter: the server gives it, in the clear.
#define LUTRA_PUBLIC LUTRA_MARK_("public")
/// On a pointer, array or reference parameter: it is in the result only, and starts as zeros.
#define LUTRA_OUTPUT LUTRA_MARK_("output")
/// LUTRA_SCALE(step[, offset]) on a parameter, a member or the entry: n stands for offset + n * step.
#define LUTRA_SCALE(...) LUTRA_MARK_("scale " LUTRA_TEXT_(__VA_ARGS__))

/// Before a loop: its body may run n times, and more is a fault.
#ifdef __LUTRA__
void __lutra_bound(unsigned long long turns) __asm__("__lutra_bound");
#define LUTRA_BOUND(n)       \
  if (__lutra_bound(n), 0) { \
  } else
#else
#define LUTRA_BOUND(n)
#endif

#endif
