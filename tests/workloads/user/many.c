/* For each line of input: calls each of 2,000 functions, f_1000 to f_2999, once. */
#include "../workload.h"

// clang-format off
#define TEN(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7) X(n##8) X(n##9)
#define TENS(X, n) TEN(X, n##0) TEN(X, n##1) TEN(X, n##2) TEN(X, n##3) TEN(X, n##4) \
                   TEN(X, n##5) TEN(X, n##6) TEN(X, n##7) TEN(X, n##8) TEN(X, n##9)
#define THOUSAND(X, n) TENS(X, n##0) TENS(X, n##1) TENS(X, n##2) TENS(X, n##3) TENS(X, n##4) \
                       TENS(X, n##5) TENS(X, n##6) TENS(X, n##7) TENS(X, n##8) TENS(X, n##9)
#define DEFINE(n) static void f_##n(void) {}
#define LIST(n) f_##n,

THOUSAND(DEFINE, 1) THOUSAND(DEFINE, 2)

static void (*const functions[])(void) = {THOUSAND(LIST, 1) THOUSAND(LIST, 2)};
// clang-format on

int main(void)
{
    printf("ready\n");
    while (fflush(stdout) == 0 && await_line()) {
        for (size_t i = 0; i < sizeof functions / sizeof functions[0]; i++)
            functions[i]();
        printf("called\n");
    }
    return 0;
}
