/*
 * A backward jump is dear in the kernel, and so is building a string a byte at a time. So loops
 * only load and store single bytes, and whole strings are made once, by SLICE and JOIN.
 */
#include "ir/routines.h"

#include "ir/address_text.h"

/* `at` counts by `stride`. */
struct loop {
    struct ir_value at;
    int64_t stride;
    ir_label top, next, done;
};

/* for (at = from; at `cond` bound; at += stride) */
static struct loop loop_begin(struct ir_builder *b, struct ir_value from, enum ir_cond cond,
                              struct ir_value bound, int64_t stride)
{
    struct loop loop = {ir_copy_of(b, from), stride, ir_label_new(b), ir_label_new(b), 0};
    ir_place(b, loop.top);
    loop.done = ir_if(b, loop.at, cond, bound);
    return loop;
}

static struct loop loop_up(struct ir_builder *b, struct ir_value from, struct ir_value end)
{
    return loop_begin(b, from, IR_LT, end, 1);
}

static struct loop loop_down(struct ir_builder *b, struct ir_value from)
{
    return loop_begin(b, from, IR_GE, ir_const(0), -1);
}

static void loop_end(struct ir_builder *b, const struct loop *loop)
{
    ir_place(b, loop->next);
    ir_update(b, loop->at, IR_ADD, ir_const(loop->stride));
    ir_jump(b, loop->top);
    ir_place(b, loop->done);
}

static struct ir_value plus(struct ir_builder *b, struct ir_value value, int64_t amount)
{
    return ir_op(b, value, IR_ADD, ir_const(amount));
}

static struct ir_value byte_at(struct ir_builder *b, struct ir_value string, struct ir_value offset)
{
    return ir_load(b, IR_U8, string, offset);
}

static struct ir_value rest_of(struct ir_builder *b, struct ir_value from, struct ir_value offset)
{
    return ir_slice(b, from, offset, ir_const(-1));
}

static void return_if(struct ir_builder *b, struct ir_value x, enum ir_cond cond, struct ir_value y,
                      struct ir_value result)
{
    ir_label otherwise = ir_if(b, x, cond, y);
    ir_return(b, result);
    ir_place(b, otherwise);
}

/* Zeroed room for the longest string, and one byte more. */
static struct ir_value scratch(struct ir_builder *b)
{
    return ir_local(b, IR_BYTES_OF(b->program->string_size));
}

static void search(struct ir_builder *b, bool last)
{
    struct ir_value string = ir_param(0);
    struct ir_value part = ir_param(1);
    struct ir_value length = ir_length(b, part);
    struct ir_value latest = ir_op(b, ir_length(b, string), IR_SUB, length);
    struct ir_value first_byte = byte_at(b, part, ir_const(0));
    struct loop loop =
        last ? loop_down(b, ir_clamp(b, ir_param(2), IR_GT, latest))
             : loop_up(b, ir_clamp(b, ir_param(2), IR_LT, ir_const(0)), plus(b, latest, 1));
    return_if(b, length, IR_EQ, ir_const(0), loop.at);
    ir_branch(b, byte_at(b, string, loop.at), IR_NE, first_byte, loop.next);
    return_if(b, ir_slice(b, string, loop.at, length), IR_EQ, part, loop.at);
    loop_end(b, &loop);
    ir_return(b, ir_const(-1));
}

static void build_find(struct ir_builder *b)
{
    search(b, false);
}

static void build_find_last(struct ir_builder *b)
{
    search(b, true);
}

/* Marks the set's bytes first, so that the work is the sum of the lengths and not their product. */
static void scan(struct ir_builder *b, bool stops_in_set)
{
    struct ir_value string = ir_param(0);
    struct ir_value set = ir_param(1);
    struct ir_value in_set = ir_local(b, IR_BYTES_OF(256));
    struct loop loop = loop_up(b, ir_const(0), ir_length(b, set));
    ir_store(b, IR_U8, in_set, byte_at(b, set, loop.at), ir_const(1));
    loop_end(b, &loop);

    struct ir_value length = ir_length(b, string);
    loop = loop_up(b, ir_clamp(b, ir_param(2), IR_LT, ir_const(0)), length);
    struct ir_value is_in_set = byte_at(b, in_set, byte_at(b, string, loop.at));
    return_if(b, is_in_set, IR_EQ, ir_const(stops_in_set), loop.at);
    loop_end(b, &loop);
    ir_return(b, length);
}

static void build_span(struct ir_builder *b)
{
    scan(b, false);
}

static void build_break(struct ir_builder *b)
{
    scan(b, true);
}

static void build_character(struct ir_builder *b)
{
    struct ir_value byte = ir_local(b, IR_BYTES_OF(1));
    ir_store(b, IR_U8, byte, ir_const(0), ir_param(0));
    ir_return(b, rest_of(b, byte, ir_const(0)));
}

static void change_case(struct ir_builder *b, bool to_upper)
{
    struct ir_value result = scratch(b);
    struct loop loop = loop_up(b, ir_const(0), ir_length(b, ir_param(0)));
    struct ir_value byte = byte_at(b, ir_param(0), loop.at);
    ir_label other = ir_if(b, plus(b, byte, to_upper ? -'a' : -'A'), IR_ULT, ir_const(26));
    ir_update(b, byte, IR_XOR, ir_const('a' ^ 'A'));
    ir_place(b, other);
    ir_store(b, IR_U8, result, loop.at, byte);
    loop_end(b, &loop);
    ir_return(b, rest_of(b, result, ir_const(0)));
}

static void build_lower(struct ir_builder *b)
{
    change_case(b, false);
}

static void build_upper(struct ir_builder *b)
{
    change_case(b, true);
}

/* The last offset <= from at which the path's byte `cond` '/', or -1. */
static struct ir_value back_to(struct ir_builder *b, struct ir_value from, enum ir_cond cond)
{
    struct loop loop = loop_down(b, from);
    ir_branch(b, byte_at(b, ir_param(0), loop.at), cond, ir_const('/'), loop.done);
    loop_end(b, &loop);
    return loop.at;
}

static void split_path(struct ir_builder *b, bool directory)
{
    struct ir_value path = ir_param(0);
    struct ir_value length = ir_length(b, path);
    return_if(b, length, IR_EQ, ir_const(0), ir_text("."));
    struct ir_value last = back_to(b, plus(b, length, -1), IR_NE);
    return_if(b, last, IR_LT, ir_const(0), ir_text("/"));
    struct ir_value slash = back_to(b, last, IR_EQ);
    if (!directory) {
        ir_return(b, ir_slice(b, path, plus(b, slash, 1), ir_op(b, last, IR_SUB, slash)));
        return;
    }
    return_if(b, slash, IR_LT, ir_const(0), ir_text("."));
    last = back_to(b, slash, IR_NE);
    return_if(b, last, IR_LT, ir_const(0), ir_text("/"));
    ir_return(b, ir_slice(b, path, ir_const(0), plus(b, last, 1)));
}

static void build_basename(struct ir_builder *b)
{
    split_path(b, false);
}

static void build_dirname(struct ir_builder *b)
{
    split_path(b, true);
}

/* A path that is built from its end: names go in front of `start`, each after a slash. */
struct clean_path {
    struct ir_value bytes, start;
    struct ir_value ups; /* how many ".." have yet to cancel a name */
};

static void prepend(struct ir_builder *b, const struct clean_path *clean, struct ir_value from,
                    struct ir_value offset, struct ir_value count)
{
    ir_update(b, clean->start, IR_SUB, count);
    ir_copy_bytes(b, clean->bytes, clean->start, from, offset, count);
    ir_update(b, clean->start, IR_SUB, ir_const(1));
    ir_store(b, IR_U8, clean->bytes, clean->start, ir_const('/'));
}

static void take_name(struct ir_builder *b, const struct clean_path *clean, struct ir_value offset,
                      struct ir_value count)
{
    ir_label done = ir_if(b, count, IR_GT, ir_const(0));
    struct ir_value head = ir_slice(b, ir_param(0), offset, ir_clamp(b, count, IR_GT, ir_const(3)));
    ir_branch(b, head, IR_EQ, ir_text("."), done);

    ir_label ordinary = ir_if(b, head, IR_EQ, ir_text(".."));
    ir_update(b, clean->ups, IR_ADD, ir_const(1));
    ir_jump(b, done);
    ir_place(b, ordinary);

    ir_label kept = ir_if(b, clean->ups, IR_GT, ir_const(0));
    ir_update(b, clean->ups, IR_SUB, ir_const(1));
    ir_jump(b, done);
    ir_place(b, kept);
    prepend(b, clean, ir_param(0), offset, count);
    ir_place(b, done);
}

/* A relative path keeps the ".." that lead out of it. If nothing is left, it is "." or "/". */
static void build_clean_path(struct ir_builder *b)
{
    struct ir_value path = ir_param(0);
    struct ir_value room = ir_const(b->program->string_size);
    struct clean_path clean = {scratch(b), ir_copy_of(b, room), ir_copy_of(b, ir_const(0))};
    struct ir_value end = ir_length(b, path);
    return_if(b, end, IR_EQ, ir_const(0), ir_text(""));

    struct loop loop = loop_down(b, plus(b, end, -1));
    struct ir_value slash = back_to(b, loop.at, IR_EQ);
    take_name(b, &clean, plus(b, slash, 1), ir_op(b, loop.at, IR_SUB, slash));
    ir_move(b, loop.at, slash);
    loop_end(b, &loop);

    ir_label relative = ir_if(b, byte_at(b, path, ir_const(0)), IR_EQ, ir_const('/'));
    return_if(b, clean.start, IR_EQ, room, ir_text("/"));
    ir_return(b, rest_of(b, clean.bytes, clean.start));
    ir_place(b, relative);
    loop = loop_up(b, ir_const(0), clean.ups);
    prepend(b, &clean, ir_text(".."), ir_const(0), ir_const(2));
    loop_end(b, &loop);
    return_if(b, clean.start, IR_EQ, room, ir_text("."));
    ir_return(b, rest_of(b, clean.bytes, plus(b, clean.start, 1)));
}

/* Writes the digits, last first, at the end of the returned bytes, and moves `start` to the first.
 */
static struct ir_value write_digits(struct ir_builder *b, struct ir_value number,
                                    struct ir_value base, uint32_t room, struct ir_value *start)
{
    struct ir_value digits = ir_local(b, IR_BYTES_OF(room));
    struct loop loop = loop_down(b, ir_const(room - 1));
    struct ir_value digit = ir_op(b, number, IR_UMOD, base);
    ir_label decimal = ir_if(b, digit, IR_GE, ir_const(10));
    ir_update(b, digit, IR_ADD, ir_const('a' - 10 - '0'));
    ir_place(b, decimal);
    ir_store(b, IR_U8, digits, loop.at, plus(b, digit, '0'));
    ir_update(b, number, IR_UDIV, base);
    ir_branch(b, number, IR_EQ, ir_const(0), loop.done);
    loop_end(b, &loop);
    *start = loop.at;
    return digits;
}

enum {
    MOST_DIGITS = 64,
    MOST_DECIMAL = sizeof("-9223372036854775808") - 1
};

static void build_digits(struct ir_builder *b)
{
    struct ir_value start;
    struct ir_value digits = write_digits(b, ir_param(0), ir_param(1), MOST_DIGITS, &start);
    ir_return(b, rest_of(b, digits, start));
}

static void build_decimal(struct ir_builder *b)
{
    struct ir_value sign = ir_op(b, ir_param(0), IR_SAR, ir_const(63));
    struct ir_value magnitude = ir_op(b, ir_op(b, ir_param(0), IR_XOR, sign), IR_SUB, sign);
    struct ir_value start;
    struct ir_value digits = write_digits(b, magnitude, ir_const(10), MOST_DECIMAL, &start);
    ir_store(b, IR_U8, digits, plus(b, start, -1), ir_const('-'));
    ir_return(b, rest_of(b, digits, ir_op(b, start, IR_ADD, sign)));
}

/* The value of a digit or letter; jumps for any other byte. */
static struct ir_value digit_value(struct ir_builder *b, struct ir_value byte, ir_label otherwise)
{
    struct ir_value value = plus(b, byte, -'0');
    ir_label known = ir_if(b, value, IR_UGE, ir_const(10));
    struct ir_value letter = plus(b, ir_op(b, byte, IR_OR, ir_const('a' ^ 'A')), -'a');
    ir_branch(b, letter, IR_UGE, ir_const(26), otherwise);
    ir_move(b, value, plus(b, letter, 10));
    ir_place(b, known);
    return value;
}

/* Steps `start` past a 0x. Returns the base, which a base of 0 leaves to the prefix. */
static struct ir_value take_prefix(struct ir_builder *b, struct ir_value string,
                                   struct ir_value start, struct ir_value given)
{
    struct ir_value base = ir_copy_of(b, given);
    ir_label done = ir_label_new(b), is_told = ir_if(b, given, IR_EQ, ir_const(0));
    ir_move(b, base, ir_const(10));
    ir_place(b, is_told);
    ir_branch(b, ir_op(b, given, IR_AND, ir_const(~16)), IR_NE, ir_const(0), done);
    ir_branch(b, plus(b, start, 1), IR_GE, ir_length(b, string), done);
    ir_branch(b, byte_at(b, string, start), IR_NE, ir_const('0'), done);
    is_told = ir_if(b, given, IR_EQ, ir_const(0));
    ir_move(b, base, ir_const(8));
    ir_place(b, is_told);
    struct ir_value letter =
        ir_op(b, byte_at(b, string, plus(b, start, 1)), IR_OR, ir_const('a' ^ 'A'));
    ir_branch(b, letter, IR_NE, ir_const('x'), done);
    ir_move(b, base, ir_const(16));
    ir_update(b, start, IR_ADD, ir_const(2));
    ir_place(b, done);
    return base;
}

static void build_number(struct ir_builder *b)
{
    struct ir_value string = ir_param(0);
    struct ir_value first = byte_at(b, string, ir_const(0));
    struct ir_value negative = ir_test(b, first, IR_EQ, ir_const('-'));
    struct ir_value start = ir_op(b, negative, IR_OR, ir_test(b, first, IR_EQ, ir_const('+')));
    struct ir_value base = take_prefix(b, string, start, ir_param(1));
    struct ir_value number = ir_copy_of(b, ir_const(0));

    struct loop loop = loop_up(b, start, ir_length(b, string));
    struct ir_value digit = digit_value(b, byte_at(b, string, loop.at), loop.done);
    ir_branch(b, digit, IR_GE, base, loop.done);
    ir_update(b, number, IR_MUL, base);
    ir_update(b, number, IR_ADD, digit);
    loop_end(b, &loop);
    return_if(b, negative, IR_EQ, ir_const(0), number);
    ir_return(b, ir_op(b, ir_const(0), IR_SUB, number));
}

/* Eight bytes at a time. A count that does not fit is left for SLICE to cut and count. */
static void build_repeat(struct ir_builder *b)
{
    uint32_t room = align_up(b->program->string_size, 8);
    struct ir_value bytes = ir_local(b, IR_BYTES_OF(room));
    struct ir_value count =
        ir_clamp(b, ir_clamp(b, ir_param(1), IR_LT, ir_const(0)), IR_GT, ir_const(room));
    struct ir_value word =
        ir_op(b, ir_extend(b, ir_param(0), IR_U8), IR_MUL, ir_const(0x0101010101010101));
    struct loop loop = loop_begin(b, ir_const(0), IR_LT, count, 8);
    ir_store(b, IR_U64, bytes, loop.at, word);
    loop_end(b, &loop);
    ir_return(b, ir_slice(b, bytes, ir_const(0), count));
}

static const struct routine {
    const char *name;
    const char *signature; /* the result, then each parameter: 'i' for integer, 's' for string */
    void (*build)(struct ir_builder *b);
    uint32_t longest; /* of a result that is never as long as any string may be */
} ROUTINES[] = {
    [IR_FIND] = {"find", "issi", build_find, 0},
    [IR_FIND_LAST] = {"find_last", "issi", build_find_last, 0},
    [IR_SPAN] = {"span", "issi", build_span, 0},
    [IR_BREAK] = {"break", "issi", build_break, 0},
    [IR_CHARACTER] = {"character", "si", build_character, 1},
    [IR_UPPER] = {"upper", "ss", build_upper, 0},
    [IR_LOWER] = {"lower", "ss", build_lower, 0},
    [IR_BASENAME] = {"basename", "ss", build_basename, 0},
    [IR_DIRNAME] = {"dirname", "ss", build_dirname, 0},
    [IR_CLEAN_PATH] = {"clean_path", "ss", build_clean_path, 0},
    [IR_DIGITS] = {"digits", "sii", build_digits, MOST_DIGITS},
    [IR_DECIMAL] = {"decimal", "si", build_decimal, MOST_DECIMAL},
    [IR_NUMBER] = {"number", "isi", build_number, 0},
    [IR_REPEAT] = {"repeat", "sii", build_repeat, 0},
    [IR_DOTTED] = {"dotted", "si", build_dotted, LONGEST_IPV4},
    [IR_GROUPS] = {"groups", "sii", build_groups, LONGEST_IPV6},
    [IR_WHOLE_GROUPS] = {"whole_groups", "sii", build_whole_groups, LONGEST_IPV6},
};

static struct ir_function *build_routine(struct ir_program *program, const struct routine *routine)
{
    struct ir_type types[4] = {0};
    uint32_t count = 0;
    for (const char *letter = routine->signature; *letter; letter++)
        types[count++] = *letter == 'i' ? IR_I64 : IR_STRING_OF(program->string_size);
    if (routine->longest && routine->longest < program->string_size)
        types[0].size = routine->longest + 1;
    struct ir_builder b = {
        .program = program,
        .function = ir_function_new(program, routine->name, types[0], &types[1], count - 1),
    };
    routine->build(&b);
    return b.function;
}

struct ir_value ir_call_routine(struct ir_builder *b, enum ir_routine routine,
                                const struct ir_value *args)
{
    struct ir_program *program = b->program;
    const char *name = ROUTINES[routine].name;
    struct ir_function *function = dict_get(&program->routines, name);
    if (!function) {
        function = build_routine(program, &ROUTINES[routine]);
        dict_set(program->arena, &program->routines, name, function);
    }
    return ir_call(b, function, args, 0);
}
