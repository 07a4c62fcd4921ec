/*
 * The host's side of backtraces and symbols. To a script a backtrace is a string: each address in
 * hexadecimal, followed by a space. One that is incomplete ends with the address 0.
 */
#pragma once

#include "eval/host.h"
#include "probe/catalogue.h"
#include "report/folded.h"

#define INCOMPLETE_ADDRESS "0x0 "

enum {
    KERNEL_ADDRESS_WIDTH = sizeof("0xffffffffffffffff ") - 1,
    USER_ADDRESS_WIDTH = sizeof("0x7fffffffffff ") - 1,
};

/* What is shown of a place. */
enum symbol_style {
    STYLE_NAME,   /* function */
    STYLE_MODULE, /* module, or path */
    STYLE_FILE,   /* these three are of the source */
    STYLE_LINE,
    STYLE_FILE_LINE,
    STYLE_DATA, /* function+0x1/0x2 [module] */
    /* These are lines. */
    STYLE_WITH_LINE, /* the next, and " at file:line" */
    STYLE_FULL,      /* " 0xaddress : ", and the data */
    STYLE_SIMPLE,    /* function+0x1 [module without its folder] */
    STYLE_BRIEF,     /* function+0x1 */
    STYLE_ADDRESS,   /* the address alone, as in a backtrace */
};

/* Each adds to the output if it is emitted, and gives a string if it is asked. */
struct backtrace_action {
    struct ir_action action;
    enum symbol_style style;
    struct folded *folded;
    struct catalogue *catalogue; /* keeps the DWARF */
};

typedef int backtrace_runner(const struct ir_action *action, struct host *host,
                             const struct datum *args, struct datum *result);

/* They take: a place and its address; a stack; a backtrace. */
backtrace_runner stap_show_place, stap_show_stack, stap_show_backtrace;
/* For --folded. They take: the keys of a row, and then its value; nothing. */
backtrace_runner stap_fold_key, stap_fold_value, stap_print_folded;

/* This is the `parse_stack` of a result. */
bool stap_parse_backtrace(struct symbolizer *symbolizer, struct datum text, ir_words *words);
