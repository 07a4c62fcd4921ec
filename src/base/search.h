/* Binary search. bsearch() finds only what is equal, and calls a function at every step. */
#pragma once

#include <stddef.h>

/* How many indexes below `count` pass `test`, which names `index`. Those that pass come first. */
#define count_passing(index, count, test)          \
    ({                                             \
        size_t first_ = 0, left_ = (count), index; \
        for (; left_ > 1; left_ -= left_ / 2) {    \
            (index) = first_ + left_ / 2;          \
            first_ = (test) ? (index) : first_;    \
        }                                          \
        (index) = first_;                          \
        first_ + (left_ && (test));                \
    })
