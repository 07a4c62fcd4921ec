/* What belongs to the language, but can be said in it. */

inline int NULL = 0;

/* The kinds of fault, as ERROR's arg4 gives them. */
inline int DTRACEFLT_UNKNOWN = 0;
inline int DTRACEFLT_BADADDR = 1;
inline int DTRACEFLT_BADALIGN = 2;
inline int DTRACEFLT_ILLOP = 3;
inline int DTRACEFLT_DIVZERO = 4;
inline int DTRACEFLT_NOSCRATCH = 5;
inline int DTRACEFLT_KPRIV = 6;
inline int DTRACEFLT_UPRIV = 7;
inline int DTRACEFLT_TUPOFLOW = 8;
inline int DTRACEFLT_BADSTACK = 9;
inline int DTRACEFLT_BADSIZE = 10;
inline int DTRACEFLT_BADINDEX = 11;

inline string __from(string text, int offset) = offset < 0 ? NULL : substr(text, offset);
inline string strstr(string text, string part) = __from(text, index(text, part));
inline string strchr(string text, char c) = __from(text, c ? index(text, __character(c)) : -1);
inline string strrchr(string text, char c) = __from(text, c ? rindex(text, __character(c)) : -1);

/* A device number as the kernel holds it. */
inline uint_t getmajor(dev_t device) = device >> 20;
inline uint_t getminor(dev_t device) = device & 0xfffff;

inline string errno_name(int number) = __errno_name(number);
inline string signal_name(int number) = __signal_name(number);
