/* The IR's string routines, against the C library and known values. */
#include "ir/routines.h"

#include <ctype.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>

#include "rig.h"
#include "unit.h"

enum {
    ROUNDS = 2000,
    STRING_SIZE = 72,
    LONGEST = 12
};

#define TEXT(routine, expected, ...) check(routine, expected, (struct ir_value[]){__VA_ARGS__})
#define NUMBER(routine, expected, ...) \
    check_number(routine, expected, (struct ir_value[]){__VA_ARGS__})

static void check(enum ir_routine routine, const char *expected, const struct ir_value *args)
{
    struct rig *rig = rig_new(STRING_SIZE);
    rig_print(rig, ir_call_routine(&rig->b, routine, args));
    assert_string_equal(rig_run(rig, 1), arena_printf(&rig->arena, "%s|", expected));
    assert_int_equal(rig->host.losses[IR_LOSS_CUT], 0);
    rig_free(rig);
}

static void check_number(enum ir_routine routine, int64_t expected, const struct ir_value *args)
{
    char text[32];
    snprintf(text, sizeof(text), "%" PRId64, expected);
    check(routine, text, args);
}

static char *random_text(char *text, uint32_t longest, const char *alphabet)
{
    uint32_t length = random_below(longest + 1);
    for (uint32_t i = 0; i < length; i++)
        text[i] = alphabet[random_below(strlen(alphabet))];
    text[length] = '\0';
    return text;
}

TEST(searches_agree_with_comparing_at_each_offset)
{
    for (int round = 0; round < ROUNDS; round++) {
        char string[LONGEST + 1];
        char part[4];
        int64_t length = (int64_t)strlen(random_text(string, LONGEST, "ab\xff"));
        random_text(part, 3, "ab\xff");
        int64_t from = (int64_t)random_below(LONGEST + 6) - 3;
        int64_t first = -1;
        int64_t last = -1;
        for (int64_t at = 0; at <= length; at++) {
            bool found = strncmp(string + at, part, strlen(part)) == 0;
            first = found && first < 0 && at >= from ? at : first;
            last = found && at <= from ? at : last;
        }
        NUMBER(IR_FIND, first, ir_text(string), ir_text(part), ir_const(from));
        NUMBER(IR_FIND_LAST, last, ir_text(string), ir_text(part), ir_const(from));
    }
}

TEST(spans_agree_with_libc)
{
    for (int round = 0; round < ROUNDS; round++) {
        char string[LONGEST + 1];
        char set[4];
        int64_t from = random_below(strlen(random_text(string, LONGEST, "abc\xff")) + 1);
        struct ir_value args[] = {ir_text(string), ir_text(random_text(set, 3, "abc\xff")),
                                  ir_const(from)};
        check_number(IR_SPAN, from + (int64_t)strspn(string + from, set), args);
        check_number(IR_BREAK, from + (int64_t)strcspn(string + from, set), args);
    }
    NUMBER(IR_BREAK, 3, ir_text("abc"), ir_text("a"), ir_const(9));
}

TEST(path_parts_agree_with_libc)
{
    for (int round = 0; round < ROUNDS; round++) {
        char path[LONGEST + 1];
        char copy[LONGEST + 1];
        random_text(path, LONGEST, "ab.//");
        TEXT(IR_BASENAME, basename(memcpy(copy, path, sizeof(path))), ir_text(path));
        /* POSIX lets a leading "//" stay, and glibc keeps it. */
        const char *directory = dirname(memcpy(copy, path, sizeof(path)));
        TEXT(IR_DIRNAME, strcmp(directory, "//") == 0 ? "/" : directory, ir_text(path));
    }
}

TEST(paths_are_cleaned)
{
    static const char *const CASES[][2] = {
        {"", ""},
        {"/", "/"},
        {"///", "/"},
        {".", "."},
        {"a/..", "."},
        {"/..", "/"},
        {"/a/./b//c/", "/a/b/c"},
        {"/a/b/../../../c", "/c"},
        {"../../a", "../../a"},
        {"a/../../b/..", ".."},
        {".../..a/.b", ".../..a/.b"},
        {"./a", "a"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        TEXT(IR_CLEAN_PATH, CASES[i][1], ir_text(CASES[i][0]));
    char longest[STRING_SIZE] = "";
    memset(longest, 'x', STRING_SIZE - 1);
    TEXT(IR_CLEAN_PATH, longest, ir_text(longest));
}

TEST(only_ascii_letters_change_case)
{
    for (int code = 1; code < 256; code++) {
        char text[] = {(char)code, '-', '\0'};
        char upper[] = {(char)toupper(code), '-', '\0'};
        char lower[] = {(char)tolower(code), '-', '\0'};
        TEXT(IR_UPPER, upper, ir_text(text));
        TEXT(IR_LOWER, lower, ir_text(text));
    }
}

TEST(digits_agree_with_printf)
{
    static const int64_t NUMBERS[] = {0, 1, -1, 9, 10, -10, 255, INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < COUNT_OF(NUMBERS); i++) {
        char text[32];
        NUMBER(IR_DECIMAL, NUMBERS[i], ir_const(NUMBERS[i]));
        snprintf(text, sizeof(text), "%" PRIx64, (uint64_t)NUMBERS[i]);
        TEXT(IR_DIGITS, text, ir_const(NUMBERS[i]), ir_const(16));
    }
    char ones[65] = "";
    TEXT(IR_DIGITS, memset(ones, '1', 64), ir_const(-1), ir_const(2));
    TEXT(IR_DIGITS, "zz", ir_const(36 * 36 - 1), ir_const(36));
}

TEST(numbers_agree_with_strtoll)
{
    for (int round = 0; round < ROUNDS; round++) {
        char text[LONGEST + 1];
        int base = round % 2 ? 2 + (int)random_below(35) : 16 * (int)random_below(2);
        random_text(text, 10, round % 2 ? "0011179aFzZ-+@`{:" : "000xxX19f-");
        NUMBER(IR_NUMBER, strtoll(text, NULL, base), ir_text(text), ir_const(base));
    }
}

TEST(bytes_are_repeated)
{
    TEXT(IR_CHARACTER, "", ir_const(0));
    TEXT(IR_CHARACTER, "\xe9", ir_const(0x1e9));
    TEXT(IR_REPEAT, "", ir_const('x'), ir_const(-5));
    for (int count = 0; count < STRING_SIZE; count++) {
        char expected[STRING_SIZE] = "";
        TEXT(IR_REPEAT, memset(expected, '-', count), ir_const('-'), ir_const(count));
    }
}

TEST(too_many_repeats_are_counted_as_a_cut)
{
    struct rig *rig = rig_new(8);
    struct ir_value args[] = {ir_const('x'), ir_const(INT64_MAX)};
    rig_print(rig, ir_call_routine(&rig->b, IR_REPEAT, args));
    assert_string_equal(rig_run(rig, 1), "xxxxxxx|");
    assert_int_equal(rig->host.losses[IR_LOSS_CUT], 1);
    rig_free(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(searches_agree_with_comparing_at_each_offset),
        cmocka_unit_test(spans_agree_with_libc),
        cmocka_unit_test(path_parts_agree_with_libc),
        cmocka_unit_test(paths_are_cleaned),
        cmocka_unit_test(only_ascii_letters_change_case),
        cmocka_unit_test(digits_agree_with_printf),
        cmocka_unit_test(numbers_agree_with_strtoll),
        cmocka_unit_test(bytes_are_repeated),
        cmocka_unit_test(too_many_repeats_are_counted_as_a_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
