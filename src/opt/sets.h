/* Disjoint sets of small numbers, each of which names another of its set, or else itself. */
#pragma once

#include <stdint.h>

static inline uint32_t leader_of(uint32_t *leaders, uint32_t id)
{
    while (leaders[id] != id)
        id = leaders[id] = leaders[leaders[id]];
    return id;
}
