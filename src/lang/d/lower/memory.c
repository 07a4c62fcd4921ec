/*
 * Pointers. The IR has none into a program's own memory, so scratch memory and the arrays of a
 * script are regions with made-up addresses. A pointer that may be one of those is compared with
 * each region; what is in none is read from the kernel, and cannot be written.
 */
#include "lang/d/lower/lower.h"

static const char NO_WRITE_HINT[] = "a script can write only to its own arrays and scratch memory";

static struct ir_value address_at(struct d_lowering *l, const struct d_place *place)
{
    return ir_same_value(place->offset, ir_const(0))
               ? place->base
               : ir_op(&l->b, place->base, IR_ADD, place->offset);
}

struct ir_value d_address_of_place(struct d_lowering *l, const struct d_place *place)
{
    if (place->where == D_IN_MEMORY)
        return address_at(l, place);
    bool in_variable = place->where == D_IN_VARIABLE;
    uint64_t address = in_variable ? place->variable->address : 0;
    if (!address) {
        struct d_region region = {.address = address = d_new_region(l->c), .place = *place};
        struct ir_type whole =
            in_variable ? place->variable->var->type : ir_type_of(l->b.function, place->base);
        region.size = ir_const(whole.size);
        vec_push(l->c->arena, &l->regions, region);
    }
    struct ir_value start = ir_const((int64_t)address);
    return place->offset.form == IR_NONE ? start : ir_op(&l->b, start, IR_ADD, place->offset);
}

static struct d_region scratch_region(struct d_lowering *l)
{
    return (struct d_region){l->unit->scratch_address, l->scratch_used,
                             (struct d_place){.where = D_IN_VALUE, .base = l->scratch}};
}

/* The regions that a pointer may be in. */
static d_regions regions_for(struct d_lowering *l, unsigned may)
{
    d_regions regions = {0};
    if (!(may & D_MAY_BE_OWN))
        return regions;
    vec_each(region, &l->regions)
        vec_push(l->c->arena, &regions, *region);
    vec_each(each, &l->c->variables) {
        struct d_variable *variable = *each;
        if (variable->address)
            vec_push(l->c->arena, &regions,
                     (struct d_region){variable->address,
                                       ir_const(variable->var->type.size),
                                       {.where = D_IN_VARIABLE, .variable = variable}});
    }
    return regions;
}

/* The offset of `count` bytes in a region. Jumps to `outside` if they do not start in it. */
static struct ir_value enter(struct d_lowering *l, const struct d_region *region,
                             struct ir_value address, struct ir_value count, ir_label outside)
{
    struct ir_builder *b = &l->b;
    struct ir_value offset = ir_op(b, address, IR_SUB, ir_const((int64_t)region->address));
    ir_branch(b, offset, IR_UGE, region->size, outside);
    if (!ir_same_value(count, ir_const(1)))
        ir_branch(b, count, IR_UGT, ir_op(b, region->size, IR_SUB, offset),
                  d_fault(l, D_FAULT_SIZE, count, NULL));
    return offset;
}

struct ir_value d_read_memory(struct d_lowering *l, const struct d_place *place,
                              struct ir_value limit)
{
    struct ir_builder *b = &l->b;
    struct ir_type type = d_ir_type(place->type);
    bool is_string = type.kind == IR_STRING;
    d_check_storable(l->c, place->type, b->span);
    if (limit.form == IR_CONST && limit.constant < type.size)
        type.size = limit.constant + 1;
    struct ir_value address = address_at(l, place);
    struct ir_value result = ir_local(b, type);
    ir_label done = ir_label_new(b);
    d_regions regions = regions_for(l, place->may);
    vec_each(region, &regions) {
        ir_label next = ir_label_new(b);
        struct ir_value offset =
            enter(l, region, address, ir_const(is_string ? 1 : type.size), next);
        struct d_place inside = d_place_in(region->place, offset, place->type);
        inside.bits = (struct d_bits){0};
        ir_move(b, result,
                is_string ? ir_slice(b, d_load_whole(l, &inside), offset,
                                     limit.form == IR_NONE ? ir_const(-1) : limit)
                          : d_load(l, &inside));
        ir_jump(b, done);
        ir_place(b, next);
    }
    struct ir_insn read = {
        IR_READ, d_fault(l, D_FAULT_ADDRESS, address, NULL), result, address, limit, .type = type};
    /* As in Oracle's DTrace, a probe in a program can follow its arguments to their strings. */
    if (is_string && hook_is_user(l->probe->hook)) {
        ir_label in_kernel = ir_if(b, address, IR_GE, ir_const(0));
        read.space = IR_USER;
        ir_add(b, read);
        ir_jump(b, done);
        ir_place(b, in_kernel);
    }
    read.space = IR_KERNEL;
    ir_add(b, read);
    ir_place(b, done);
    return result;
}

void d_write_memory(struct d_lowering *l, const struct d_place *place, struct ir_value value)
{
    struct ir_builder *b = &l->b;
    struct ir_value address = address_at(l, place);
    ir_label done = ir_label_new(b);
    d_regions regions = regions_for(l, place->may);
    vec_each(region, &regions) {
        ir_label next = ir_label_new(b);
        struct ir_value offset = enter(l, region, address, ir_const(place->type->size), next);
        struct d_place inside = d_place_in(region->place, offset, place->type);
        d_store(l, &inside, value);
        ir_jump(b, done);
        ir_place(b, next);
    }
    ir_jump(b, d_fault(l, D_FAULT_ADDRESS, address, NO_WRITE_HINT));
    ir_place(b, done);
}

void d_read_bytes(struct d_lowering *l, struct ir_value to, struct ir_value to_offset,
                  struct ir_value address, unsigned may, struct ir_value count)
{
    struct ir_builder *b = &l->b;
    ir_label done = ir_label_new(b);
    d_regions regions = regions_for(l, may);
    vec_each(region, &regions) {
        ir_label next = ir_label_new(b);
        struct ir_value offset = enter(l, region, address, count, next);
        struct ir_value from = d_load_whole(l, &region->place);
        ir_copy_bytes(&l->b, to, to_offset, ir_same_value(from, to) ? ir_copy_of(b, from) : from,
                      offset, count);
        ir_jump(b, done);
        ir_place(b, next);
    }
    struct ir_value args[] = {to_offset, count};
    ir_add(b, (struct ir_insn){.op = IR_READ_INTO,
                               .dst = to,
                               .space = IR_KERNEL,
                               .a = address,
                               .args = args,
                               .arg_count = COUNT_OF(args),
                               .target = d_fault(l, D_FAULT_ADDRESS, address, NULL)});
    ir_place(b, done);
}

static int64_t scratch_capacity(const struct d_lowering *l)
{
    uint64_t limit = d_scratch_limit(l->c->options);
    return (int64_t)(l->instance->scratch_bytes < limit ? l->instance->scratch_bytes : limit);
}

/* It is cleared here, and not where the clause starts, so that a false predicate pays nothing. */
void d_open_scratch(struct d_lowering *l)
{
    if (l->scratch.form != IR_NONE)
        return;
    struct ir_type type = IR_BYTES_OF(align_up(scratch_capacity(l) + !scratch_capacity(l), 8));
    l->scratch = ir_compute(&l->b, type, (struct ir_insn){.op = IR_MOVE, .a = ir_const(0)});
    l->scratch_used = ir_copy_of(&l->b, ir_const(0));
    vec_push(l->c->arena, &l->regions, scratch_region(l));
}

struct ir_value d_allocate(struct d_lowering *l, struct ir_value size)
{
    struct ir_builder *b = &l->b;
    d_open_scratch(l);
    struct ir_value capacity = ir_const(scratch_capacity(l));
    struct ir_value offset = ir_copy_of(b, l->scratch_used);
    struct ir_value end = ir_op(b, offset, IR_ADD, size);
    ir_label full = d_fault(l, D_FAULT_SCRATCH, ir_const(0), "raise -x scratchsize");
    ir_branch(b, size, IR_UGT, capacity, full);
    ir_branch(b, end, IR_UGT, capacity, full);
    ir_move(b, l->scratch_used, ir_op(b, ir_op(b, end, IR_ADD, ir_const(7)), IR_AND, ir_const(~7)));
    return offset;
}

void d_extend_allocation(struct d_lowering *l, struct ir_value offset)
{
    struct ir_builder *b = &l->b;
    ir_label full = ir_if(b, offset, IR_ULT, ir_const(scratch_capacity(l)));
    ir_move(b, l->scratch_used,
            ir_op(b, ir_op(b, offset, IR_OR, ir_const(7)), IR_ADD, ir_const(1)));
    ir_place(b, full);
}

struct ir_value d_scratch_offset(struct d_lowering *l, struct ir_value address,
                                 struct ir_value count)
{
    d_open_scratch(l);
    struct d_region region = scratch_region(l);
    return enter(l, &region, address, count, d_fault(l, D_FAULT_ADDRESS, address, NULL));
}
