/* The evaluator and the verifier, where comparing with eBPF cannot show that they are right. */
#include "rig.h"
#include "unit.h"

/* Prints 1 + 2 + ... + n, by recursion. */
static void print_sum_to(struct rig *rig, int64_t n)
{
    struct ir_builder *b = &rig->b;
    struct ir_function *sum = b->function = ir_function_new(b->program, "sum", IR_I64, &IR_I64, 1);
    ir_label more = ir_if(b, ir_param(0), IR_EQ, ir_const(1));
    ir_return(b, ir_const(1));
    ir_place(b, more);
    struct ir_value less = ir_op(b, ir_param(0), IR_SUB, ir_const(1));
    ir_return(b, ir_op(b, ir_call(b, sum, &less, 0), IR_ADD, ir_param(0)));
    b->function = rig->main;
    rig_print(rig, ir_call(b, sum, (struct ir_value[]){ir_const(n)}, 0));
}

TEST(recursion_goes_as_deep_as_stated_and_no_deeper)
{
    struct rig *rig = rig_new(16);
    print_sum_to(rig, EVAL_MAX_DEPTH);
    assert_string_equal(rig_run(rig, 1), "50005000|");
    rig_free(rig);
    rig = rig_new(16);
    print_sum_to(rig, EVAL_MAX_DEPTH + 1);
    assert_string_equal(rig_run(rig, 1), "calls are nested more than 10000 deep, in sum");
    rig_free(rig);
}

TEST(an_interrupt_ends_an_endless_loop)
{
    static const volatile sig_atomic_t INTERRUPTED = 1;
    struct rig *rig = rig_new(16);
    rig->host.interrupted = &INTERRUPTED;
    ir_label again = ir_label_new(&rig->b);
    ir_place(&rig->b, again);
    rig_print(rig, ir_text("once"));
    ir_jump(&rig->b, again);
    assert_string_equal(rig_run(rig, 1), "once|");
    rig_free(rig);
}

static void print_string_at(struct rig *rig, int64_t offset, struct ir_value most)
{
    struct ir_builder *b = &rig->b;
    ir_label unreadable = ir_label_new(b);
    struct ir_insn read = {
        .op = IR_READ, .a = ir_const(RIG_PAGE_ADDRESS + offset), .b = most, .target = unreadable};
    rig_print(rig, ir_compute(b, IR_STRING_OF(8), read));
    ir_place(b, unreadable);
}

TEST(a_string_is_read_up_to_its_nul_and_cut_only_if_too_long)
{
    struct rig *rig = rig_new(16);
    memcpy(rig->page, "12345678", 9);
    memcpy(rig->page + RIG_PAGE_SIZE - 6, "end\0no", 6);
    print_string_at(rig, 0, IR_NO_VALUE);
    print_string_at(rig, 1, IR_NO_VALUE);
    print_string_at(rig, 0, ir_const(7));
    print_string_at(rig, RIG_PAGE_SIZE - 6, IR_NO_VALUE);
    print_string_at(rig, RIG_PAGE_SIZE - 2, IR_NO_VALUE);
    print_string_at(rig, RIG_PAGE_SIZE - 1, ir_const(1));
    assert_string_equal(rig_run(rig, 1), "1234567|2345678|1234567|end|o|");
    assert_int_equal(rig->host.losses[IR_LOSS_CUT], 1);
    rig_free(rig);
}

static struct ir_var *array_of(struct rig *rig, struct ir_var model, int64_t count)
{
    model.name = "array";
    model.type = IR_I64;
    model.keys = &IR_I64;
    model.key_count = 1;
    struct ir_var *var = ir_var_new(rig->b.program, model);
    for (int64_t key = 1; key <= count; key++)
        ir_set(&rig->b, var, (struct ir_value[]){ir_const(key)}, ir_const(key));
    return var;
}

TEST(a_cursor_skips_the_rows_that_are_removed_under_it)
{
    struct rig *rig = rig_new(16);
    struct ir_builder *b = &rig->b;
    struct ir_var *var = array_of(rig, (struct ir_var){0}, 5);
    struct ir_value cursor = ir_compute(b, IR_I64, ir_on_element(IR_WALK, var, &IR_NO_VALUE));
    struct ir_insn key = {.op = IR_KEY, .var = var, .a = cursor};
    ir_label next = ir_label_new(b);
    ir_label done = ir_label_new(b);
    ir_place(b, next);
    ir_add(b, (struct ir_insn){.op = IR_NEXT, .var = var, .a = cursor, .target = done});
    struct ir_value doomed = ir_compute(b, IR_I64, key);
    ir_add(b, ir_on_element(IR_DELETE, var, &doomed));
    ir_update(b, doomed, IR_ADD, ir_const(1));
    ir_add(b, ir_on_element(IR_DELETE, var, &doomed));
    rig_print(rig, ir_compute(b, IR_I64, key));
    ir_jump(b, next);
    ir_place(b, done);
    assert_string_equal(rig_run(rig, 2), "1|3|5|1|3|5|");
    rig_free(rig);
}

TEST(a_full_array_counts_drops_but_needs_no_room_for_zero)
{
    struct rig *rig = rig_new(16);
    struct ir_var *var = array_of(rig, (struct ir_var){.limit = 2, .zero_deletes = true}, 5);
    struct ir_value key = ir_const(9);
    ir_set(&rig->b, var, &key, ir_const(0));
    assert_string_equal(rig_run(rig, 1), "");
    assert_int_equal(rig->host.drops[var->id], 3);
    rig_free(rig);
}

TEST(only_the_variables_of_a_firing_start_afresh)
{
    struct rig *rig = rig_new(16);
    for (enum ir_scope scope = IR_GLOBAL; scope <= IR_FIRING; scope++) {
        struct ir_var *var = ir_var_new(
            rig->b.program, (struct ir_var){.name = "n", .scope = scope, .type = IR_I64});
        ir_add(&rig->b, (struct ir_insn){.op = IR_INCREASE, .var = var, .a = ir_const(1)});
        rig_print(rig, ir_get(&rig->b, var, NULL));
    }
    assert_string_equal(rig_run(rig, 2), "1|1|1|2|2|1|");
    rig_free(rig);
}

TEST(the_first_stop_wins_except_at_the_end)
{
    for (int ending = 0; ending < 2; ending++) {
        struct rig *rig = rig_new(16);
        rig->host.ending = ending;
        ir_add(&rig->b, (struct ir_insn){.op = IR_STOP, .a = ir_const(3)});
        ir_add(&rig->b, (struct ir_insn){.op = IR_STOP, .a = ir_const(4)});
        rig_run(rig, 1);
        assert_int_equal(rig->host.status, ending ? 4 : 3);
        rig_free(rig);
    }
}

static void check_refusal(struct ir_insn insn, const char *expected)
{
    struct rig *rig = rig_new(16);
    ir_local(&rig->b, IR_I64);
    ir_local(&rig->b, IR_STRING_OF(8));
    if (ir_op_is(insn.op, IR_WRITES_VAR))
        insn.var = array_of(rig, (struct ir_var){0}, 0);
    ir_add(&rig->b, insn);
    assert_string_equal(rig_run(rig, 1),
                        arena_printf(&rig->arena, "internal error: in main, %s", expected));
    rig_free(rig);
}

TEST(the_verifier_names_the_instruction_and_the_rule)
{
    struct ir_value number = ir_param(0);
    struct ir_value string = ir_param(1);
    check_refusal((struct ir_insn){.op = IR_ADD, .dst = number, .a = number, .b = ir_text("\n")},
                  "`%0 = add %0, \"\\x0a\"`: an operand is of the wrong kind");
    check_refusal((struct ir_insn){.op = IR_MOVE, .dst = ir_param(2), .a = number},
                  "`%2 = move %0`: it names a local that the function lacks");
    check_refusal((struct ir_insn){.op = IR_JUMP, .target = 1},
                  "`jump -> L1`: its label is missing, unwanted, or not placed exactly once");
    check_refusal((struct ir_insn){.op = IR_SET, .a = number, .args = &string, .arg_count = 1},
                  "`set array[%1] %0`: its arguments are wrong in number or kind");
    check_refusal((struct ir_insn){.op = IR_JOIN, .dst = string, .a = string, .b = string},
                  "`%1 = join %1, %1`: its result overlaps an operand");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recursion_goes_as_deep_as_stated_and_no_deeper),
        cmocka_unit_test(an_interrupt_ends_an_endless_loop),
        cmocka_unit_test(a_string_is_read_up_to_its_nul_and_cut_only_if_too_long),
        cmocka_unit_test(a_cursor_skips_the_rows_that_are_removed_under_it),
        cmocka_unit_test(a_full_array_counts_drops_but_needs_no_room_for_zero),
        cmocka_unit_test(only_the_variables_of_a_firing_start_afresh),
        cmocka_unit_test(the_first_stop_wins_except_at_the_end),
        cmocka_unit_test(the_verifier_names_the_instruction_and_the_rule),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
