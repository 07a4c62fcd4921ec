/* The routines that find the mapping and the file behind a user address (see unwinder.h). */
#include "ebpf/routine.h"

/* A pointer to a node of a maple tree has the node's type in its low bits. */
enum {
    MAPLE_NODE_MASK = 0xff,
    MAPLE_TYPE_SHIFT = 3,
    MAPLE_TYPE_MASK = 0xf,
    MAPLE_LEAF = 1,
    MAPLE_WITH_GAPS = 3,
    MAPLE_MAX_HEIGHT = 8,
};

enum {
    VM_EXEC = 0x4,
    MAX_NAMES = 256
};

void enter_with_unwinder(struct routine *r)
{
    r->unwinder = checked(r, r->params[0]).base;
}

void repeat(struct routine *r, enum function callback, int64_t times)
{
    struct lir *l = r->l;
    lir_store(l, on_stack(STACK_WORD), r->unwinder);
    lir_helper(l, loop, imm(times), lir_callback(l, callback), lir_pointer(l, on_stack(STACK_WORD)),
               imm(0));
}

void enter_repeated(struct routine *r)
{
    lir_params(r->l, r->params, 2);
    r->unwinder = lir_load(r->l, at(r->params[1], 0));
}

struct operand send_news(struct routine *r, int kind, struct operand size)
{
    struct lir *l = r->l;
    SET(r, news.kind, imm(kind));
    SET(r, news.sender, GET(r, self));
    /* The parts of a copy are of no use before its end. */
    bool wakes = kind == NEWS_FILE || kind == NEWS_POSITION;
    size = lir_add(l, size, offsetof(struct news, page));
    return lir_helper(l, ringbuf_output, lir_map(l, MAP_NEWS), lir_pointer(l, STATE(r, news)), size,
                      imm(wakes ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP));
}

void begin_in_process(struct routine *r)
{
    struct lir *l = r->l;
    SET(r, self, r->params[0]);
    struct operand task = lir_helper(l, get_current_task_btf, NO_OPERAND);
    SET(r, mm, lir_as_number(l, lir_load(l, at(task, r->facts->memory.task_mm))));
    lir_branch(l, GET(r, mm), IR_EQ, imm(0), r->fail);
    SET(r, present.range.end, imm(0));
    SET(r, previous.range.end, imm(0));
}

/* Sets `slot` to that of the first pivot at or above the address. A pivot of 0 is beyond the last.
 */
static void search_node(struct routine *r, int32_t slots)
{
    struct lir *l = r->l;
    lir_label found = lir_label_new(l);
    lir_label next = lir_label_new(l);
    lir_label last = lir_label_new(l);
    struct operand below = lir_add(l, GET(r, address), -1);
    struct operand offset = lir_copy(l, imm(8));
    lir_place(l, next);
    struct operand pivot = lir_load(l, lir_indexed(l, STATE(r, node), offset));
    SET(r, slot, lir_load(l, lir_indexed(l, beyond(STATE(r, node), slots - 8), offset)));
    lir_branch(l, lir_add(l, pivot, -1), IR_UGE, below, found);
    lir_update(l, offset, BPF_ADD, imm(8));
    lir_branch(l, offset, IR_ULT, imm(slots), next);
    SET(r, slot, lir_load(l, beyond(STATE(r, node), 2L * slots - 8)));
    lir_jump(l, last);
    lir_place(l, found);
    lir_branch(l, pivot, IR_EQ, imm(0), last);
    SET(r, last_in_slot, pivot);
    lir_place(l, last);
}

/* Goes down one level of the tree. Returns 1 if there is another. */
void build_find_slot(struct routine *r)
{
    struct lir *l = r->l;
    const struct memory_facts *facts = &r->facts->memory;
    enter_with_unwinder(r);
    struct operand node = GET(r, slot);
    lir_helper(l, probe_read_kernel, lir_pointer(l, STATE(r, node)),
               imm(sizeof(((struct unwinder *)0)->node)),
               lir_alu(l, node, BPF_AND, imm(~MAPLE_NODE_MASK)));
    struct operand type =
        lir_alu(l, lir_alu(l, node, BPF_RSH, imm(MAPLE_TYPE_SHIFT)), BPF_AND, imm(MAPLE_TYPE_MASK));
    lir_label plain = lir_if(l, type, IR_EQ, imm(MAPLE_WITH_GAPS));
    search_node(r, facts->gap_node_slots);
    lir_return(l, imm(1));
    lir_place(l, plain);
    search_node(r, facts->node_slots);
    lir_return_if(l, type, IR_UGT, imm(MAPLE_LEAF), imm(1));
}

static struct operand read_mapping(struct routine *r, int32_t offset)
{
    return runtime_read(r->l, GET(r, slot), offset, 8);
}

/* No lock is held, so what is found is checked. */
static void find_area(struct routine *r)
{
    struct lir *l = r->l;
    const struct memory_facts *facts = &r->facts->memory;
    SET(r, slot, runtime_read(l, GET(r, mm), facts->mm_root, 8));
    SET(r, last_in_slot, imm(-1));
    lir_label bottom = lir_label_new(l);
    for (int level = 0; level < MAPLE_MAX_HEIGHT; level++)
        lir_branch(l, lir_call(l, RUNTIME_FIND_SLOT, GET(r, self)), IR_EQ, imm(0), bottom);
    lir_place(l, bottom);
    lir_branch(l, GET(r, slot), IR_EQ, imm(0), r->fail);
    lir_label anything = lir_if(l, r->params[2], IR_NE, imm(0));
    lir_branch(l, lir_alu(l, read_mapping(r, facts->area_flags), BPF_AND, imm(VM_EXEC)), IR_EQ,
               imm(0), r->fail);
    lir_place(l, anything);
    SET(r, present.range.start, read_mapping(r, facts->area_start));
    SET(r, present.range.end, read_mapping(r, facts->area_end));
    lir_branch(l, GET(r, address), IR_ULT, GET(r, present.range.start), r->fail);
    lir_branch(l, GET(r, address), IR_UGE, GET(r, present.range.end), r->fail);
}

/* Leaves the address of its struct file in `word`. */
static void identify_file(struct routine *r, lir_label anonymous)
{
    struct lir *l = r->l;
    const struct memory_facts *facts = &r->facts->memory;
    SET(r, word, read_mapping(r, facts->area_file));
    lir_label has_file = lir_if(l, GET(r, word), IR_EQ, imm(0));
    /* A 32-bit process has another vDSO than sonde. */
    lir_branch(l, lir_alu(l, GET(r, present.range.start), BPF_RSH, imm(32)), IR_EQ, imm(0),
               anonymous);
    struct operand vdso = runtime_read(l, GET(r, mm), facts->mm_vdso, 8);
    lir_branch(l, vdso, IR_NE, GET(r, present.range.start), anonymous);
    lir_place(l, has_file);
    /* For the vDSO these reads fail, and give zeros. */
    struct operand inode = runtime_read(l, GET(r, word), facts->file_inode, 8);
    SET(r, identity.inode, runtime_read(l, inode, facts->inode_number, 4));
    SET(r, identity.nanoseconds, runtime_read(l, inode, facts->inode_nanoseconds, 4));
    SET(r, identity.seconds, runtime_read(l, inode, facts->inode_seconds, 8));
    SET(r, identity.size, runtime_read(l, inode, facts->inode_size, 8));
}

static void look_up_file(struct routine *r, lir_label found)
{
    struct lir *l = r->l;
    struct operand known =
        lir_helper(l, map_lookup_elem, lir_map(l, MAP_FILES), lir_pointer(l, STATE(r, identity)));
    lir_label unknown = lir_if(l, known, IR_NE, imm(0));
    SET(r, known, lir_load(l, at(known, 0)));
    lir_jump(l, found);
    lir_place(l, unknown);
}

void build_find_mapping(struct routine *r)
{
    struct lir *l = r->l;
    lir_label anonymous = lir_label_new(l);
    lir_label found = lir_label_new(l);
    enter_with_unwinder(r);
    SET(r, address, r->params[1]);
    find_area(r);
    identify_file(r, anonymous);
    look_up_file(r, found);
    lir_call(l, RUNTIME_ANNOUNCE_FILE, GET(r, self));
    look_up_file(r, found);
    runtime_count_loss(l, r->layout, IR_LOSS_FILE);
    lir_place(l, anonymous);
    SET(r, present.range.place, imm(0));
    SET(r, present.table, imm(NODE_OF_GUESSES));
    lir_return(l, imm(1));

    lir_place(l, found);
    struct operand offset = lir_alu(l, read_mapping(r, r->facts->memory.area_page), BPF_MUL,
                                    imm(r->facts->memory.page_size));
    struct operand file = lir_alu(l, GET(r, known.number), BPF_LSH, imm(PLACE_FILE_SHIFT));
    SET(r, present.range.place, lir_alu(l, file, BPF_OR, offset));
    SET(r, present.table, GET(r, known.table));
    lir_return(l, imm(1));
}

void build_locate(struct routine *r)
{
    struct lir *l = r->l;
    enter_with_unwinder(r);
    begin_in_process(r);
    lir_branch(l, lir_call(l, RUNTIME_FIND_MAPPING, r->params[0], r->params[1], imm(0)), IR_EQ,
               imm(0), r->fail);
    lir_branch(l, GET(r, present.range.place), IR_EQ, imm(0), r->fail);
    struct operand offset = lir_alu(l, r->params[1], BPF_SUB, GET(r, present.range.start));
    lir_return(l, lir_alu(l, offset, BPF_ADD, GET(r, present.range.place)));
}

struct operand process_id(struct routine *r)
{
    struct lir *l = r->l;
    struct operand task = lir_helper(l, get_current_task, NO_OPERAND);
    if (!r->facts->pid_namespace)
        return runtime_read(l, task, r->facts->task_tgid, 4);
    return lir_call(l, RUNTIME_TASK_ID, runtime_read(l, task, r->facts->task_group_leader, 8));
}

/* The news goes out first, so that no other CPU uses a number that the host cannot learn. */
void build_announce_file(struct routine *r)
{
    struct lir *l = r->l;
    const struct memory_facts *facts = &r->facts->memory;
    enter_with_unwinder(r);
    SET(r, dentry, runtime_read(l, GET(r, word), facts->file_dentry, 8));
    SET(r, mount, lir_add(l, runtime_read(l, GET(r, word), facts->file_mount, 8), -facts->mount));
    SET(r, names_size, imm(0));
    repeat(r, RUNTIME_ADD_NAME, MAX_NAMES);

    struct operand number = lir_add(l, lir_fetch_add(l, CONTROL_FIELD(files), imm(1)), 1);
    lir_branch(l, number, IR_UGT, imm(PLACE_MAX_FILE), r->fail);
    SET(r, known, number);
    SET(r, news.value, number);
    SET(r, news.start, GET(r, present.range.start));
    SET(r, news.end, GET(r, present.range.end));
    SET(r, news.file.pid, process_id(r));
    for (size_t i = 0; i < sizeof(struct file_identity); i += 8)
        lir_store(l, beyond(STATE(r, news.file.identity), (int64_t)i),
                  lir_load(l, beyond(STATE(r, identity), (int64_t)i)));
    int64_t fixed_size = offsetof(struct news, file.names) - offsetof(struct news, file);
    struct operand size =
        lir_at_most(l, lir_add(l, GET(r, names_size), fixed_size), NEWS_PAGE_SIZE);
    lir_branch(l, send_news(r, NEWS_FILE, size), IR_NE, imm(0), r->fail);
    lir_helper(l, map_update_elem, lir_map(l, MAP_FILES), lir_pointer(l, STATE(r, identity)),
               lir_pointer(l, STATE(r, known)), imm(BPF_NOEXIST));
}

/* One step towards the root: to a directory, or from the root of a mount to where that is. */
void build_add_name(struct routine *r)
{
    struct lir *l = r->l;
    const struct memory_facts *facts = &r->facts->memory;
    lir_label done = lir_label_new(l);
    enter_repeated(r);
    struct operand root = runtime_read(l, GET(r, mount), facts->mount_root, 8);
    lir_label inside = lir_if(l, root, IR_EQ, GET(r, dentry));
    struct operand outer = runtime_read(l, GET(r, mount), facts->mount_parent, 8);
    lir_branch(l, outer, IR_EQ, GET(r, mount), done);
    SET(r, dentry, runtime_read(l, GET(r, mount), facts->mount_point, 8));
    SET(r, mount, outer);
    lir_return(l, imm(0));

    lir_place(l, inside);
    struct operand name = runtime_read(l, GET(r, dentry), facts->dentry_name, 8);
    int64_t room = sizeof(((struct news *)0)->file.names) - MAX_NAME_SIZE;
    struct address to =
        lir_indexed(l, STATE(r, news.file.names), lir_bound(l, GET(r, names_size), room, done));
    struct operand size =
        lir_helper(l, probe_read_kernel_str, lir_pointer(l, to), imm(MAX_NAME_SIZE), name);
    lir_branch(l, size, IR_LE, imm(0), done);
    lir_increase(l, STATE(r, names_size), size);
    struct operand parent = runtime_read(l, GET(r, dentry), facts->dentry_parent, 8);
    lir_branch(l, parent, IR_EQ, GET(r, dentry), done);
    SET(r, dentry, parent);
    lir_return(l, imm(0));
    lir_place(l, done);
    lir_return(l, imm(1));
}
