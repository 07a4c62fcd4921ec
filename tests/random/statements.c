/* Random control flow, and changes to locals. Every loop and recursion is short. */
#include "generator.h"

enum {
    DEEPEST_STATEMENT = 4,
    DEEPEST_LOOP = 3,
    MOST_RECURSION = 3,
};

typedef void statement(struct generator *g);

static uint32_t size_of(const struct generator *g, struct ir_value value)
{
    return ir_type_of(g->b.function, value).size;
}

static void write_assignment(struct generator *g)
{
    struct ir_value dst = any_local(g, any_kind(g));
    struct ir_type type = ir_type_of(g->b.function, dst);
    bool clears = type.kind == IR_BYTES && one_in(g, 3);
    ir_move(&g->b, dst, clears ? ir_const(0) : any_value_for(g, type));
}

static void write_update(struct generator *g)
{
    struct ir_insn insn = {.op = IR_ADD + below(g, IR_SAR - IR_ADD + 1)};
    insn.dst = any_local(g, IR_INT);
    insn.a = insn.b = any_value(g, IR_INT);
    *(one_in(g, 3) ? &insn.b : &insn.a) = insn.dst;
    ir_add(&g->b, insn);
}

static void write_append(struct generator *g)
{
    struct ir_value dst = any_local(g, IR_STRING);
    struct ir_value tail = any_value(g, IR_STRING);
    ir_update(&g->b, dst, IR_JOIN, ir_same_value(dst, tail) ? ir_copy_of(&g->b, tail) : tail);
}

static void write_store(struct generator *g)
{
    struct ir_value bytes = any_local(g, IR_BYTES);
    struct ir_type type = any_type(g, IR_INT);
    struct ir_value offset = any_offset(g, size_of(g, bytes));
    ir_store(&g->b, type, bytes, offset, any_value(g, IR_INT));
}

static void write_copy(struct generator *g)
{
    struct ir_value args[2];
    struct ir_insn insn = {
        .op = IR_COPY, .dst = any_local(g, IR_BYTES), .args = args, .arg_count = 2};
    args[0] = any_offset(g, size_of(g, insn.dst) / 2);
    if (one_in(g, 2)) {
        insn.a = ir_copy_of(&g->b, any_local(g, IR_BYTES));
        insn.b = any_offset(g, size_of(g, insn.a) / 2);
        args[1] = any_offset(g, size_of(g, insn.dst) / 2);
    } else {
        insn.a = any_value(g, IR_STRING);
        struct ir_value length = ir_length(&g->b, insn.a);
        insn.b = any_up_to(g, length);
        args[1] = any_up_to(g, ir_op(&g->b, length, IR_SUB, insn.b));
    }
    ir_add(&g->b, insn);
}

void write_fallible(struct generator *g, struct ir_insn insn)
{
    ir_label done = ir_label_new(&g->b);
    insn.target = ir_label_new(&g->b);
    ir_add(&g->b, insn);
    ir_jump(&g->b, done);
    ir_place(&g->b, insn.target);
    show_one(g, ir_text(ir_op_name(insn.op)));
    if (insn.dst.form != IR_NONE) {
        bool is_string = ir_type_of(g->b.function, insn.dst).kind == IR_STRING;
        ir_move(&g->b, insn.dst, is_string ? ir_text("") : ir_const(0));
    }
    ir_place(&g->b, done);
}

static void write_read(struct generator *g)
{
    static const int64_t PLACES[] = {-4, 100, 300, SAMPLE_MEMORY_SIZE / 2 - 20,
                                     SAMPLE_MEMORY_SIZE - 24};
    struct ir_value args[2];
    struct ir_insn insn = {.op = IR_READ, .args = args};
    enum ir_kind kind = any_kind(g);
    insn.dst = any_local(g, kind);
    insn.type = kind == IR_INT ? any_type(g, kind) : ir_type_of(g->b.function, insn.dst);
    insn.space = one_in(g, 16) ? IR_KERNEL : IR_USER;
    int64_t start = insn.space == IR_KERNEL ? 0 : SAMPLE_MEMORY + ANY_OF(g, PLACES);
    insn.a = ir_op(&g->b, any_below(g, 32), IR_ADD, ir_const(start));
    if (kind == IR_STRING && one_in(g, 2))
        insn.b = any_offset(g, insn.type.size);
    if (kind == IR_BYTES && one_in(g, 2)) {
        insn.op = IR_READ_INTO;
        while (insn.arg_count < 2)
            args[insn.arg_count++] = any_offset(g, insn.type.size / 2);
    }
    write_fallible(g, insn);
}

static void write_output(struct generator *g)
{
    struct ir_value values[4];
    size_t count = 1 + below(g, COUNT_OF(values));
    for (size_t i = 0; i < count; i++)
        values[i] = any_value(g, any_kind(g));
    show(g, values, count);
}

static void write_loss(struct generator *g)
{
    ir_add(&g->b, (struct ir_insn){.op = IR_LOSE, .number = g->loss});
}

/* A kernel handler can neither decide by what the host computes, nor keep it across recursion. */
static void write_host_work(struct generator *g)
{
    struct ir_value asked = g->scope.asked;
    if (g->scope.recursive)
        ir_move(&g->b, asked, ir_text(""));
    uint32_t choice = below(g, 4);
    if (choice == 0)
        ir_move(&g->b, asked, any_value(g, IR_STRING));
    else
        ir_update(&g->b, asked, IR_JOIN,
                  choice == 1 ? any_value(g, IR_STRING) : ask_about(g, any_value(g, IR_INT)));
    if (!one_in(g, 3))
        show(g, (struct ir_value[]){asked, ir_length(&g->b, asked), any_local(g, IR_INT)}, 3);
}

static void branch_at_random(struct generator *g, ir_label target)
{
    struct ir_insn branch = any_comparison(g, IR_BRANCH);
    branch.target = target;
    ir_add(&g->b, branch);
}

static void write_if(struct generator *g)
{
    ir_label otherwise = ir_label_new(&g->b);
    ir_label done = ir_label_new(&g->b);
    branch_at_random(g, otherwise);
    write_block(g, 1 + below(g, 3));
    ir_jump(&g->b, done);
    ir_place(&g->b, otherwise);
    write_block(g, below(g, 3));
    ir_place(&g->b, done);
}

void write_loop_body(struct generator *g, ir_label next, ir_label done)
{
    struct scope outer = g->scope;
    g->scope.loop_depth++;
    g->scope.loop_next = next;
    g->scope.loop_done = done;
    g->scope.may_recurse = false;
    write_block(g, 1 + below(g, 4));
    g->scope = outer;
}

/* The test is at the top or at the bottom; or at the bottom, and the loop starts by jumping there.
 */
static void write_loop(struct generator *g)
{
    if (g->scope.loop_depth >= DEEPEST_LOOP)
        return;
    struct ir_builder *b = &g->b;
    ir_label top = ir_label_new(b);
    ir_label next = ir_label_new(b);
    ir_label done = ir_label_new(b);
    uint32_t shape = below(g, 3);
    struct ir_value left = ir_copy_of(b, any_below(g, 6));
    if (shape == 2)
        ir_jump(b, next);
    ir_place(b, top);
    if (shape == 0)
        ir_branch(b, left, IR_LE, ir_const(0), done);
    ir_update(b, any_local(g, IR_INT), IR_ADD, left);
    write_loop_body(g, next, done);
    ir_place(b, next);
    ir_update(b, left, IR_SUB, ir_const(1));
    if (shape == 0)
        ir_jump(b, top);
    else
        ir_branch(b, left, IR_GT, ir_const(0), top);
    ir_place(b, done);
}

void write_return(struct generator *g)
{
    struct ir_type type = g->b.function->result;
    ir_return(&g->b, type.kind == IR_VOID ? IR_NO_VALUE : any_value_for(g, type));
}

static void write_exit(struct generator *g)
{
    if (g->scope.loop_depth && !one_in(g, 4)) {
        branch_at_random(g, one_in(g, 2) ? g->scope.loop_next : g->scope.loop_done);
        return;
    }
    ir_label stays = ir_if(&g->b, any_below(g, 5), IR_EQ, ir_const(3));
    if (one_in(g, 2))
        ir_add(&g->b, (struct ir_insn){.op = IR_FAIL});
    else
        write_return(g);
    ir_place(&g->b, stays);
}

static void call(struct generator *g, struct ir_function *function, struct ir_value depth)
{
    struct ir_value args[MOST_PARAMS] = {depth};
    for (uint32_t i = 1; i < function->param_count; i++)
        args[i] = any_value_for(g, function->locals.items[i]);
    struct ir_insn insn = {
        .op = IR_CALL, .function = function, .args = args, .arg_count = function->param_count};
    if (function->result.kind == IR_INT || function->result.kind == IR_STRING)
        insn.dst = any_local(g, function->result.kind);
    else
        insn.dst = ir_local(&g->b, function->result);
    write_fallible(g, insn);
    if (insn.dst.form != IR_NONE)
        show_one(g, insn.dst);
}

static void write_call(struct generator *g)
{
    if (g->scope.walking || g->scope.loop_depth > 1)
        return;
    if (g->scope.may_recurse) {
        g->scope.may_recurse = false;
        ir_label bottom = ir_if(&g->b, ir_param(0), IR_GT, ir_const(0));
        call(g, g->b.function, ir_op(&g->b, ir_param(0), IR_SUB, ir_const(1)));
        ir_place(&g->b, bottom);
    } else if (g->callees.count) {
        struct ir_function *function = ANY_IN(g, &g->callees);
        call(g, function, any_below(g, MOST_RECURSION + 1));
    }
}

void write_statement(struct generator *g, statement *write)
{
    uint64_t name = any_bits(g);
    vec_each(omitted, &g->recipe->omitted)
        if (*omitted == name)
            return;
    if (g->statements)
        vec_push(NULL, g->statements, name);
    uint64_t state = g->state;
    g->state = name;
    write(g);
    g->state = state;
}

static void write_anything(struct generator *g)
{
    static statement *const SIMPLE[] = {
        write_assignment,   write_assignment,   write_assignment,   write_update,
        write_update,       write_append,       write_store,        write_copy,
        write_read,         write_output,       write_output,       write_loss,
        write_host_work,    write_exit,         write_call,         write_call,
        write_variable_use, write_variable_use, write_variable_use, write_variable_use,
        write_variable_use,
    };
    if (g->scope.depth < DEEPEST_STATEMENT && one_in(g, 5))
        (one_in(g, 2) ? write_if : write_loop)(g);
    else
        ANY_OF(g, SIMPLE)(g);
}

void write_block(struct generator *g, uint32_t count)
{
    g->scope.depth++;
    for (uint32_t i = 0; i < count; i++)
        write_statement(g, write_anything);
    g->scope.depth--;
}
