#define TWICE(n) (2 * (n))
