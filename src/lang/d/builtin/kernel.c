/* The subroutines that walk the kernel's own structures, for which D has no loops. */
#include <linux/btf.h>

#include "lang/d/builtin/builtin.h"

static int64_t offset_of(struct d_lowering *l, const char *tag, const char *name)
{
    struct d_compiler *c = l->c;
    struct kernel_type record = catalogue_type(c->request->catalogue, tag, BTF_KIND_STRUCT);
    struct d_member member = {0};
    if (!d_find_member(c, d_import_type(c, record), name, &member))
        d_fail(c, l->b.span, NULL, "this needs struct %s's %s, which the kernel does not describe",
               tag, name);
    return member.bit_offset / 8;
}

static struct ir_value read_at(struct d_lowering *l, const struct d_type *type,
                               struct ir_value base, int64_t offset)
{
    struct d_place place = {
        .where = D_IN_MEMORY, .base = base, .offset = ir_const(offset), .type = type};
    return d_load(l, &place);
}

static struct ir_value follow(struct d_lowering *l, struct ir_value pointer, const char *tag,
                              const char *name)
{
    return read_at(l, &d_void_pointer, pointer, offset_of(l, tag, name));
}

/* The id of a task's process in the pid namespace at a depth. Jumps if it has none there. */
static struct ir_value process_id(struct d_lowering *l, struct ir_value task, struct ir_value depth,
                                  ir_label has_none)
{
    struct ir_builder *b = &l->b;
    struct ir_value found =
        ir_copy_of(b, read_at(l, &d_int, task, offset_of(l, "task_struct", "tgid")));
    ir_label is_outermost = ir_if(b, depth, IR_NE, ir_const(0));
    struct ir_value id =
        follow(l, follow(l, task, "task_struct", "group_leader"), "task_struct", "thread_pid");
    ir_branch(b, id, IR_EQ, ir_const(0), has_none);
    ir_branch(b, read_at(l, &d_uint, id, offset_of(l, "pid", "level")), IR_LT, depth, has_none);
    int64_t stride = offset_of(l, "upid", "ns") + (int64_t)d_void_pointer.size;
    struct ir_value number = ir_op(b, id, IR_ADD, ir_op(b, depth, IR_MUL, ir_const(stride)));
    ir_move(b, found, read_at(l, &d_int, number, offset_of(l, "pid", "numbers")));
    ir_place(b, is_outermost);
    return found;
}

/* Takes the id and the depth of its pid namespace. A process outside that has no ancestor in it. */
static struct ir_value lower_descends(struct d_lowering *l, const struct d_expr *call,
                                      const struct ir_value *args)
{
    struct ir_builder *b = &l->b;
    struct ir_value task = ir_copy_of(b, ir_context(b, IR_CTX_TASK, 0));
    struct ir_value found = ir_copy_of(b, ir_const(0));
    ir_label next = ir_label_new(b);
    ir_label done = ir_label_new(b);
    (void)call;
    ir_place(b, next);
    ir_move(b, found, ir_test(b, process_id(l, task, args[1], done), IR_EQ, args[0]));
    ir_branch(b, found, IR_NE, ir_const(0), done);
    struct ir_value parent = follow(l, task, "task_struct", "real_parent");
    ir_branch(b, parent, IR_EQ, task, done);
    ir_move(b, task, parent);
    ir_jump(b, next);
    ir_place(b, done);
    return found;
}

static struct ir_value name_of(struct d_lowering *l, struct ir_value dentry)
{
    int64_t offset = offset_of(l, "dentry", "d_name") + offset_of(l, "qstr", "name");
    return read_at(l, &l->c->string, read_at(l, &d_void_pointer, dentry, offset), 0);
}

/* At the root of a mount, goes on from where that is mounted; at the topmost, jumps to `top`. */
static void leave_mount(struct d_lowering *l, struct ir_value dentry, struct ir_value mount,
                        ir_label top)
{
    struct ir_value outer = follow(l, mount, "mount", "mnt_parent");
    ir_branch(&l->b, outer, IR_EQ, mount, top);
    ir_move(&l->b, dentry, follow(l, mount, "mount", "mnt_mountpoint"));
    ir_move(&l->b, mount, outer);
}

/*
 * Takes a vfsmount and a dentry, and gives the path from the top of their mount namespace. What is
 * in no folder, as a pipe, is just a name.
 */
static struct ir_value lower_path(struct d_lowering *l, const struct d_expr *call,
                                  const struct ir_value *args)
{
    struct ir_builder *b = &l->b;
    int64_t inside = offset_of(l, "mount", "mnt");
    struct ir_value path =
        ir_compute(b, d_ir_type(call->type), (struct ir_insn){.op = IR_MOVE, .a = ir_text("")});
    struct ir_value dentry = ir_copy_of(b, args[1]);
    struct ir_value mount = ir_copy_of(b, ir_op(b, args[0], IR_SUB, ir_const(inside)));
    ir_label next = ir_label_new(b);
    ir_label top = ir_label_new(b);
    ir_place(b, next);
    struct ir_value root =
        read_at(l, &d_void_pointer, mount, inside + offset_of(l, "vfsmount", "mnt_root"));
    ir_label below_root = ir_if(b, dentry, IR_EQ, root);
    leave_mount(l, dentry, mount, top);
    ir_jump(b, next);
    ir_place(b, below_root);
    struct ir_value parent = follow(l, dentry, "dentry", "d_parent");
    ir_branch(b, parent, IR_EQ, dentry, top);
    ir_move(b, path, ir_join(b, ir_join(b, ir_text("/"), name_of(l, dentry)), path));
    ir_move(b, dentry, parent);
    ir_jump(b, next);
    ir_place(b, top);
    ir_label done = ir_if(b, path, IR_EQ, ir_text(""));
    ir_move(b, path, name_of(l, dentry));
    ir_place(b, done);
    return path;
}

const struct d_builtin d_kernel_builtins[] = {
    {"__descends", D_CALLED, &d_int, {D_NUMBER, D_NUMBER}, .lower = lower_descends},
    {"__path_of",
     D_CALLED,
     D_A_STRING,
     {D_ADDRESS, D_ADDRESS},
     .may = D_MAY_BE_TRACED,
     .lower = lower_path},
    {0},
};
