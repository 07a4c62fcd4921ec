/* Scratch memory, and copying from and to the traced process. */
#include "lang/d/builtin/builtin.h"
#include "lang/d/foreign.h"

enum {
    UNKNOWN_SIZE_BYTES = 4096 /* set aside for a size that is not known until the probe fires */
};

/* The size is the last argument. */
static struct d_expr *check_allocation(struct d_checker *k, struct d_expr *call)
{
    const struct d_options *options = k->c->options;
    const struct d_expr *size = vec_last(&call->list);
    if (size->kind != X_INTEGER) {
        k->instance->scratch_bytes +=
            options->scratch_bytes ? options->scratch_bytes : UNKNOWN_SIZE_BYTES;
    } else if ((uint64_t)size->number > d_scratch_limit(options)) {
        d_reject(k, size->span, "D_ALLOCA_SIZE", "%lu bytes is more than the scratch memory of %lu",
                 size->number, d_scratch_limit(options));
        error_hint(k->c->error, "raise -x scratchsize");
    } else {
        k->instance->scratch_bytes += align_up(size->number, 8);
    }
    return call;
}

static struct d_expr *check_user_address(struct d_checker *k, struct d_expr *call)
{
    d_see_user_address(k->c, k->instance->clause, call->list.items[0]->may);
    return call;
}

/* Scripts end the copy with a NUL, as in `copy[size] = 0`, so it gets room for one. */
static struct d_expr *check_copyin(struct d_checker *k, struct d_expr *call)
{
    k->instance->scratch_bytes += 8;
    return check_allocation(k, check_user_address(k, call));
}

static struct ir_value scratch_pointer(struct d_lowering *l, struct ir_value offset)
{
    return ir_op(&l->b, ir_const((int64_t)l->unit->scratch_address), IR_ADD, offset);
}

static struct ir_value lower_alloca(struct d_lowering *l, const struct d_expr *call,
                                    const struct ir_value *args)
{
    (void)call;
    return scratch_pointer(l, d_allocate(l, args[0]));
}

static ir_label user_fault(struct d_lowering *l, struct ir_value address)
{
    return d_fault(
        l, D_FAULT_ADDRESS, address,
        l->probe->hook == HOOK_SYSCALL_ENTRY
            ? "its page may not be in memory yet: keep the address in a self-> variable, "
              "and read it at the return probe"
            : NULL);
}

static void copy_from_user(struct d_lowering *l, struct ir_value to, struct ir_value offset,
                           struct ir_value address, struct ir_value count)
{
    struct ir_value args[] = {offset, count};
    ir_add(&l->b, (struct ir_insn){.op = IR_READ_INTO,
                                   .dst = to,
                                   .space = IR_USER,
                                   .a = address,
                                   .args = args,
                                   .arg_count = COUNT_OF(args),
                                   .target = user_fault(l, address)});
}

static struct ir_value lower_copyin(struct d_lowering *l, const struct d_expr *call,
                                    const struct ir_value *args)
{
    struct ir_value offset = d_allocate(l, args[1]);
    (void)call;
    d_extend_allocation(l, ir_op(&l->b, offset, IR_ADD, args[1]));
    copy_from_user(l, l->scratch, offset, args[0], args[1]);
    return scratch_pointer(l, offset);
}

static struct ir_value lower_copyinto(struct d_lowering *l, const struct d_expr *call,
                                      const struct ir_value *args)
{
    struct ir_value offset = d_scratch_offset(l, args[2], args[1]);
    (void)call;
    copy_from_user(l, l->scratch, offset, args[0], args[1]);
    return IR_NO_VALUE;
}

static struct ir_value lower_copyinstr(struct d_lowering *l, const struct d_expr *call,
                                       const struct ir_value *args)
{
    struct ir_type type = d_ir_type(call->type);
    return ir_compute(&l->b, type,
                      (struct ir_insn){.op = IR_READ,
                                       .type = type,
                                       .space = IR_USER,
                                       .a = args[0],
                                       .b = d_argument_or(call, args, 1, IR_NO_VALUE),
                                       .target = user_fault(l, args[0])});
}

static struct ir_value lower_bcopy(struct d_lowering *l, const struct d_expr *call,
                                   const struct ir_value *args)
{
    struct ir_value offset = d_scratch_offset(l, args[1], args[2]);
    d_read_bytes(l, l->scratch, offset, args[0], call->list.items[0]->may, args[2]);
    return IR_NO_VALUE;
}

static void copy_to_user(struct d_lowering *l, struct ir_value address, struct ir_value bytes,
                         struct ir_value count)
{
    ir_add(&l->b, (struct ir_insn){IR_WRITE, d_fault(l, D_FAULT_ADDRESS, address, NULL),
                                   .a = address, .b = bytes, .args = &count, .arg_count = 1});
}

static struct ir_value lower_copyout(struct d_lowering *l, const struct d_expr *call,
                                     const struct ir_value *args)
{
    uint64_t most = d_scratch_limit(l->c->options);
    uint64_t room = args[2].form == IR_CONST ? (uint64_t)args[2].constant : UNKNOWN_SIZE_BYTES;
    room = room && room <= most ? room : UNKNOWN_SIZE_BYTES;
    struct ir_value bytes = ir_local(&l->b, IR_BYTES_OF(room));
    ir_branch(&l->b, args[2], IR_UGT, ir_const((int64_t)room),
              d_fault(l, D_FAULT_SIZE, args[2], NULL));
    d_read_bytes(l, bytes, ir_const(0), args[0], call->list.items[0]->may, args[2]);
    copy_to_user(l, args[1], bytes, args[2]);
    return IR_NO_VALUE;
}

/* With its NUL, if the size has room for that. */
static struct ir_value lower_copyoutstr(struct d_lowering *l, const struct d_expr *call,
                                        const struct ir_value *args)
{
    struct ir_builder *b = &l->b;
    struct ir_value bytes = ir_local(b, IR_BYTES_OF(ir_type_of(b->function, args[0]).size));
    struct ir_value count = ir_op(b, ir_length(b, args[0]), IR_ADD, ir_const(1));
    (void)call;
    ir_label fits = ir_if(b, count, IR_UGT, args[2]);
    ir_move(b, count, args[2]);
    ir_place(b, fits);
    ir_copy_bytes(&l->b, bytes, ir_const(0), args[0], ir_const(0), count);
    copy_to_user(l, args[1], bytes, count);
    return IR_NO_VALUE;
}

/* Some strings that follow each other in the traced process, with spaces between them. */
static struct ir_value lower_words(struct d_lowering *l, const struct d_expr *call,
                                   const struct ir_value *args)
{
    struct ir_builder *b = &l->b;
    struct ir_value most = ir_const(call->type->size - 1);
    struct ir_value bytes = ir_local(b, IR_BYTES_OF(call->type->size));
    struct ir_value length =
        ir_compute(b, IR_I64, (struct ir_insn){.op = IR_SUB, .a = args[1], .b = ir_const(1)});
    ir_label fits = ir_if(b, length, IR_UGT, most);
    ir_move(b, length, most);
    ir_add(b, (struct ir_insn){.op = IR_LOSE, .number = IR_LOSS_CUT});
    ir_place(b, fits);
    copy_from_user(l, bytes, ir_const(0), args[0], length);

    struct ir_value at = ir_copy_of(b, ir_const(-1));
    ir_label next = ir_label_new(b);
    ir_place(b, next);
    ir_update(b, at, IR_ADD, ir_const(1));
    ir_label done = ir_if(b, at, IR_ULT, length);
    ir_branch(b, ir_load(b, IR_U8, bytes, at), IR_NE, ir_const(0), next);
    ir_store(b, IR_U8, bytes, at, ir_const(' '));
    ir_jump(b, next);
    ir_place(b, done);
    return ir_slice(b, bytes, ir_const(0), length);
}

const struct d_builtin d_memory_builtins[] = {
    {"alloca",
     D_CALLED,
     &d_void_pointer,
     {D_NUMBER},
     .may = D_MAY_BE_OWN,
     .check = check_allocation,
     .lower = lower_alloca},
    {"copyin",
     D_CALLED,
     &d_void_pointer,
     {D_ADDRESS, D_NUMBER},
     .may = D_MAY_BE_OWN,
     .check = check_copyin,
     .lower = lower_copyin},
    {"copyinto",
     D_CALLED,
     &d_void,
     {D_ADDRESS, D_NUMBER, D_SCRATCH},
     .check = check_user_address,
     .lower = lower_copyinto},
    {"copyinstr",
     D_CALLED,
     D_A_STRING,
     {D_ADDRESS, D_NUMBER},
     .optional = 1,
     .may = D_MAY_BE_TRACED,
     .check = check_user_address,
     .lower = lower_copyinstr},
    {"bcopy", D_CALLED, &d_void, {D_SOURCE, D_SCRATCH, D_NUMBER}, .lower = lower_bcopy},
    {"__copyin_words",
     D_CALLED,
     D_A_STRING,
     {D_ADDRESS, D_NUMBER},
     .may = D_MAY_BE_TRACED,
     .lower = lower_words},
    {"copyout",
     D_CALLED,
     &d_void,
     {D_SOURCE, D_ADDRESS, D_NUMBER},
     .deeds = D_DESTROYS,
     .lower = lower_copyout},
    {"copyoutstr",
     D_CALLED,
     &d_void,
     {D_TEXT, D_ADDRESS, D_NUMBER},
     .deeds = D_DESTROYS,
     .lower = lower_copyoutstr},
    {0},
};
