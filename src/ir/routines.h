/*
 * String routines, written once in the IR, so that every language and executor shares them. Each is
 * added to the program when it is first called. None can fail.
 */
#pragma once

#include "ir/build.h"

enum ir_routine {
    IR_FIND,      /* (string, part, from): the first offset >= from at which part stands, or -1 */
    IR_FIND_LAST, /* (string, part, from): the last offset <= from, or -1 */
    IR_SPAN,  /* (string, set, from): the first offset >= from of a byte not in set, or the end */
    IR_BREAK, /* (string, set, from): the first offset >= from of a byte in set, or the end */
    IR_CHARACTER,    /* (code): the string of that one byte; "" for 0 */
    IR_UPPER,        /* (string), in ASCII */
    IR_LOWER,        /* (string) */
    IR_BASENAME,     /* (path), as basename(1) */
    IR_DIRNAME,      /* (path), as dirname(1) */
    IR_CLEAN_PATH,   /* (path): without ".", "..", and repeated slashes */
    IR_DIGITS,       /* (number, base): unsigned, in lower case; base is 2 to 36 */
    IR_DECIMAL,      /* (number): signed */
    IR_NUMBER,       /* (string, base): as strtol(3), but with no blanks before it */
    IR_REPEAT,       /* (code, count): count times that byte; "" if count is negative */
    IR_DOTTED,       /* (address): IPv4, with the first octet in the low byte */
    IR_GROUPS,       /* (first, second): IPv6 in its shortest form, from two words of memory */
    IR_WHOLE_GROUPS, /* (first, second): the same with every digit */
};

struct ir_value ir_call_routine(struct ir_builder *b, enum ir_routine routine,
                                const struct ir_value *args);
