/*
 * System calls, as LTTng's syscall_entry_NAME and syscall_exit_NAME. Calls that need the same
 * things read from memory share a clause, whichever arguments point to them, as each clause takes
 * the kernel milliseconds to verify. Its record has all six arguments; the host picks from those.
 */
#include <netinet/in.h>
#include <sys/un.h>

#include "base/quantity.h"
#include "probe/syscall_table.h"
#include "record/recorder.h"

enum {
    MAX_PATHS = 2,
    ADDRESS_SIZE = 112,
    ADDRESS_FIELDS = 5
};

/* What a call has in memory: 1 + the index of the argument that points to it, or 0. */
struct shape {
    uint8_t paths[MAX_PATHS];
    uint8_t address_in, address_out, pair_out, messages_out;
    bool replaces_memory; /* an exec: what the arguments point to is gone if it succeeds */
};

/* After the common ones. An entry then has the arguments, and a return its result. */
enum {
    ARG_COMPAT = ARG_FIRST_OWN,
    ARG_VALUES
};

struct call_class {
    struct written_class by_abi[ABI_COUNT];
    struct shape shape;
    uint32_t arg_count;
};

struct call_action {
    struct ir_action action;
    struct recorder *r;
    struct call_class **classes; /* by the id of the probe, as they are met */
};

static size_t parameters_of(const struct probe *probe, struct syscall_parameter *parameters)
{
    const struct syscall_row *row = syscall_row_named(probe->function);
    return row ? syscall_parameters(row, parameters) : 0;
}

static struct shape shape_of(const struct probe *probe)
{
    struct syscall_parameter parameters[SYSCALL_MAX_PARAMETERS];
    size_t count = parameters_of(probe, parameters);
    struct shape shape = {.replaces_memory = strncmp(probe->function, "execve", 6) == 0};
    for (size_t i = 0, paths = 0; i < count; i++) {
        const char *name = parameters[i].name;
        if (strstr(parameters[i].type, "char *") && paths < MAX_PATHS &&
            is_among(name, "filename pathname path oldname newname dev_name dir_name specialfile "
                           "new_root put_old from_pathname to_pathname u_name uname"))
            shape.paths[paths++] = i + 1;
        else if (is_among(name, "uservaddr umyaddr"))
            shape.address_in = i + 1;
        else if (strcmp(name, "upeer_sockaddr") == 0)
            shape.address_out = i + 1;
        else if (is_among(name, "fildes usockvec") && strchr(parameters[i].type, '*'))
            shape.pair_out = i + 1;
        else if (strcmp(name, "mmsg") == 0)
            shape.messages_out = i + 1;
    }
    return shape;
}

static struct written_field integer_field(const struct syscall_parameter *parameter)
{
    bool is_pointer = strchr(parameter->type, '*');
    const char *type = parameter->type + (strncmp(parameter->type, "const ", 6) == 0 ? 6 : 0);
    bool is_int = is_among(type, "int pid_t clockid_t timer_t key_t mqd_t key_serial_t __s32");
    bool is_narrow = is_int || strcmp(type, "unsigned int") == 0 ||
                     is_among(type, "u32 __u32 umode_t uid_t gid_t");
    return (struct written_field){parameter->name, WRITTEN_INTEGER, is_narrow ? 4 : 8,
                                  is_int || is_among(type, "long off_t loff_t"), is_pointer};
}

static void add_address_fields(struct arena *arena, field_list *fields, const char *port)
{
    vec_push(arena, fields,
             (struct written_field){"family", WRITTEN_INTEGER, 4, .is_signed = true});
    vec_push(arena, fields, (struct written_field){port, WRITTEN_INTEGER, .size = 2});
    vec_push(arena, fields, (struct written_field){"v4addr", WRITTEN_SEQUENCE, .size = 1});
    vec_push(arena, fields, (struct written_field){"v6addr", WRITTEN_SEQUENCE, 2, .is_hex = true});
    vec_push(arena, fields, (struct written_field)TEXT_FIELD("path"));
}

static struct call_class *make_class(struct recorder *r, const struct probe *probe)
{
    struct call_class *class = arena_new(r->arena, struct call_class);
    struct syscall_parameter *parameters =
        arena_array(r->arena, struct syscall_parameter, SYSCALL_MAX_PARAMETERS);
    bool is_entry = probe->hook == HOOK_SYSCALL_ENTRY;
    const struct shape *shape = &class->shape;
    field_list fields = {0};
    class->shape = shape_of(probe);
    class->arg_count = parameters_of(probe, parameters);
    for (uint32_t i = 0; is_entry && i < class->arg_count; i++) {
        vec_push(r->arena, &fields, integer_field(&parameters[i]));
        if (shape->paths[0] == i + 1 || shape->paths[1] == i + 1)
            vec_last(&fields).form = WRITTEN_TEXT;
    }
    if (!is_entry)
        vec_push(r->arena, &fields,
                 (struct written_field){"ret", WRITTEN_INTEGER, 8, .is_signed = true});
    if (is_entry ? shape->address_in : shape->address_out)
        add_address_fields(r->arena, &fields,
                           !is_entry                              ? "sport"
                           : strcmp(probe->function, "bind") == 0 ? "port"
                                                                  : "dport");
    if (!is_entry && shape->pair_out)
        vec_push(r->arena, &fields,
                 (struct written_field){parameters[shape->pair_out - 1].name, WRITTEN_SEQUENCE, 4,
                                        .is_signed = true});
    if (!is_entry && shape->messages_out)
        vec_push(r->arena, &fields,
                 (struct written_field){"bytes", WRITTEN_INTEGER, 8, .is_signed = true});
    if (is_entry && r->options->with_stacks)
        stacks_add_fields(r, &fields);
    for (int abi = 0; abi < ABI_COUNT; abi++) {
        const char *name =
            arena_printf(r->arena, "%ssyscall_%s_%s", abi == ABI_COMPAT ? "compat_" : "",
                         is_entry ? "entry" : "exit", probe->function);
        class->by_abi[abi] = (struct written_class){name, fields.items, fields.count, 0};
    }
    return class;
}

/* Room for what the values of an address point to. */
struct address_room {
    union {
        struct sockaddr_storage any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un local;
    };
    uint16_t groups[8];
};

/* An abstract name starts with a NUL, which is written as @. */
static void address_to_values(struct datum bytes, struct address_room *room,
                              struct written_value *values)
{
    memset(values, 0, ADDRESS_FIELDS * sizeof(*values));
    memset(room, 0, sizeof(*room));
    memcpy(&room->any, bytes.bytes, ADDRESS_SIZE);
    int family = room->any.ss_family;
    char *path = room->local.sun_path;
    values[0].number = family;
    if (family == AF_INET || family == AF_INET6)
        values[1].number = ntohs(room->v4.sin_port);
    if (family == AF_INET)
        values[2] = (struct written_value){0, &room->v4.sin_addr, 4};
    for (int i = 0; family == AF_INET6 && i < 8; i++) {
        room->groups[i] = ntohs(room->v6.sin6_addr.s6_addr16[i]);
        values[3] = (struct written_value){0, room->groups, 8};
    }
    if (family == AF_UNIX && !path[0] && path[1])
        path[0] = '@';
    if (family == AF_UNIX)
        values[4] = (struct written_value){0, path, strnlen(path, sizeof(room->local.sun_path))};
}

static struct call_class *class_of(const struct ir_action *action, const struct host *host)
{
    const struct call_action *call = (const struct call_action *)action;
    struct call_class **class = &call->classes[host->event.probe];
    if (!*class)
        *class = make_class(call->r, catalogue_probe(call->r->catalogue, host->event.probe));
    return *class;
}

static int write_entry(const struct ir_action *action, struct host *host, const struct datum *args,
                       struct datum *result)
{
    struct recorder *r = ((const struct call_action *)action)->r;
    struct call_class *class = class_of(action, host);
    struct written_value values[SYSCALL_MAX_PARAMETERS + ADDRESS_FIELDS + 2];
    const struct datum *more = args + ARG_VALUES + SYSCALL_MAX_PARAMETERS;
    struct address_room room;
    (void)result;
    for (uint32_t i = 0; i < class->arg_count; i++)
        values[i].number = args[ARG_VALUES + i].number;
    for (int i = 0; i < MAX_PATHS && class->shape.paths[i]; i++, more++)
        values[class->shape.paths[i] - 1] = (struct written_value){0, more->bytes, more->length};
    if (class->shape.address_in)
        address_to_values(*more++, &room, values + class->arg_count);
    return write_record(r, host, &class->by_abi[args[ARG_COMPAT].number], args, values,
                        r->options->with_stacks ? more : NULL);
}

static int write_exit(const struct ir_action *action, struct host *host, const struct datum *args,
                      struct datum *result)
{
    struct call_class *class = class_of(action, host);
    struct written_value values[1 + ADDRESS_FIELDS];
    struct address_room room;
    (void)result;
    values[0].number = args[ARG_VALUES].number;
    if (class->shape.address_out)
        address_to_values(args[ARG_VALUES + 1], &room, values + 1);
    else if (class->shape.pair_out)
        values[1] =
            (struct written_value){0, args[ARG_VALUES + 1].bytes, values[0].number == 0 ? 2 : 0};
    else if (class->shape.messages_out)
        values[1].number = args[ARG_VALUES + 1].number;
    return write_record(((const struct call_action *)action)->r, host,
                        &class->by_abi[args[ARG_COMPAT].number], args, values, NULL);
}

struct builder {
    struct recorder *r;
    struct call_action *entry, *exit;
    const struct ir_action *late_action;
    struct ir_var *late[MAX_PATHS]; /* the address of a path that could not be read at the entry */
    struct ir_table *shapes; /* by the id of the probe: the bytes of its shape, as a number */
};

#define SHAPE(member) offsetof(struct shape, member)

/* The index of the argument that a member of this call's shape names. */
static struct ir_value index_in_shape(const struct builder *builder, struct clause *c,
                                      size_t member)
{
    struct ir_builder *b = &c->b;
    struct ir_value shape = ir_pick(b, builder->shapes, ir_context(b, IR_CTX_PROBE, 0));
    struct ir_value place = ir_op(b, shape, IR_SHR, ir_const(8 * (int64_t)member));
    return ir_op(b, ir_op(b, place, IR_AND, ir_const(0xff)), IR_SUB, ir_const(1));
}

/* That argument, or the one that is `later` after it. */
static struct ir_value argument(const struct builder *builder, struct clause *c, size_t member,
                                int later)
{
    struct ir_builder *b = &c->b;
    struct ir_value all = ir_local(b, IR_BYTES_OF(8 * SYSCALL_MAX_PARAMETERS));
    for (int i = later; i < SYSCALL_MAX_PARAMETERS; i++)
        ir_store(b, IR_I64, all, ir_const(8L * (i - later)), ir_context(b, IR_CTX_ARG, i));
    struct ir_value index = index_in_shape(builder, c, member);
    return ir_load(b, IR_I64, all, ir_op(b, index, IR_MUL, ir_const(8)));
}

/* Zeros where it cannot be read. */
static struct ir_value read_bytes(struct clause *c, struct ir_value address, uint32_t size,
                                  struct ir_value length)
{
    struct ir_builder *b = &c->b;
    struct ir_value bytes = ir_local(b, IR_BYTES_OF(size));
    struct ir_value args[] = {ir_const(0), ir_copy_of(b, length)};
    ir_label fits = ir_if(b, length, IR_UGT, ir_const(size));
    ir_label unreadable = ir_label_new(b);
    ir_move(b, args[1], ir_const(size));
    ir_place(b, fits);
    ir_add(b, (struct ir_insn){IR_READ_INTO, unreadable, bytes, address, .args = args,
                               .arg_count = 2, .space = IR_USER});
    ir_place(b, unreadable);
    return bytes;
}

static struct ir_value read_path(struct clause *c, struct ir_value address, struct ir_var *late)
{
    struct ir_builder *b = &c->b;
    ir_label unreadable = ir_label_new(b);
    ir_label done = ir_label_new(b);
    struct ir_value path = ir_read(b, IR_STRING_OF(PATH_SIZE), IR_USER, address, unreadable);
    ir_jump(b, done);
    ir_place(b, unreadable);
    ir_move(b, path, ir_text(""));
    ir_set(b, late, NULL, address);
    ir_place(b, done);
    return path;
}

static void build_entry(const struct builder *builder, struct clause *c, struct shape shape)
{
    for (int i = 0; i < SYSCALL_MAX_PARAMETERS; i++)
        clause_add(c, ir_context(&c->b, IR_CTX_ARG, i));
    for (int i = 0; i < MAX_PATHS && shape.paths[i]; i++)
        clause_add(c, read_path(c, argument(builder, c, SHAPE(paths) + i, 0), builder->late[i]));
    if (shape.address_in) {
        struct ir_value length = argument(builder, c, SHAPE(address_in), 1);
        clause_add(c, read_bytes(c, argument(builder, c, SHAPE(address_in), 0), ADDRESS_SIZE,
                                 ir_extend(&c->b, length, IR_INT_OF(4, false))));
    }
    clause_emit(c, &builder->entry->action, c->r->options->with_stacks);
}

/* The call has by now brought the path's page in, if it is a path at all. */
static void retry_path(const struct builder *builder, struct clause *c, struct shape shape,
                       int index)
{
    struct ir_builder *b = &c->b;
    struct ir_value address = ir_get(b, builder->late[index], NULL);
    ir_label done = ir_if(b, address, IR_NE, ir_const(0));
    ir_set(b, builder->late[index], NULL, ir_const(0));
    if (shape.replaces_memory)
        ir_branch(b, ir_context(b, IR_CTX_RESULT, 0), IR_EQ, ir_const(0), done);
    clause_add(c, index_in_shape(builder, c, SHAPE(paths) + index));
    clause_add(c, ir_read(b, IR_STRING_OF(PATH_SIZE), IR_USER, address, done));
    clause_emit(c, builder->late_action, false);
    ir_place(b, done);
}

/* The call returns a number of messages, and leaves each one's length beside it. -1 if unreadable.
 */
static struct ir_value sum_messages(struct clause *c, struct ir_value vector)
{
    struct ir_builder *b = &c->b;
    /* A struct mmsghdr is eight of its caller's words, and the length is in the last. */
    struct ir_value word = ir_op(b, ir_const(8), IR_SHR, ir_context(b, IR_CTX_COMPAT, 0));
    struct ir_value length_at = ir_op(b, vector, IR_ADD, ir_op(b, word, IR_MUL, ir_const(7)));
    struct ir_value left = ir_copy_of(b, ir_context(b, IR_CTX_RESULT, 0));
    struct ir_value sum = ir_copy_of(b, ir_const(0));
    ir_label next = ir_label_new(b), unreadable = ir_label_new(b);
    ir_place(b, next);
    ir_label done = ir_if(b, left, IR_GT, ir_const(0));
    ir_update(b, sum, IR_ADD, ir_read(b, IR_INT_OF(4, false), IR_USER, length_at, unreadable));
    ir_update(b, length_at, IR_ADD, ir_op(b, word, IR_MUL, ir_const(8)));
    ir_update(b, left, IR_SUB, ir_const(1));
    ir_jump(b, next);
    ir_place(b, unreadable);
    ir_move(b, sum, ir_const(-1));
    ir_place(b, done);
    return sum;
}

static void build_exit(const struct builder *builder, struct clause *c, struct shape shape)
{
    struct ir_builder *b = &c->b;
    clause_add(c, ir_context(b, IR_CTX_RESULT, 0));
    if (shape.pair_out) {
        clause_add(c, read_bytes(c, argument(builder, c, SHAPE(pair_out), 0), 8, ir_const(8)));
    } else if (shape.messages_out) {
        clause_add(c, sum_messages(c, argument(builder, c, SHAPE(messages_out), 0)));
    } else if (shape.address_out) {
        struct ir_value length =
            read_bytes(c, argument(builder, c, SHAPE(address_out), 1), 4, ir_const(4));
        struct ir_value accepted = ir_test(b, ir_context(b, IR_CTX_RESULT, 0), IR_GE, ir_const(0));
        length = ir_op(b, ir_load(b, IR_INT_OF(4, false), length, ir_const(0)), IR_MUL, accepted);
        clause_add(
            c, read_bytes(c, argument(builder, c, SHAPE(address_out), 0), ADDRESS_SIZE, length));
    }
    clause_emit(c, &builder->exit->action, false);
}

static void add_group(const struct builder *builder, const probe_list *probes)
{
    struct shape shape = shape_of(probes->items[0]);
    bool is_entry = probes->items[0]->hook == HOOK_SYSCALL_ENTRY;
    struct clause c = clause_begin(builder->r, "syscall");
    clause_require_followed(&c);
    for (int i = 0; !is_entry && i < MAX_PATHS && shape.paths[i]; i++)
        retry_path(builder, &c, shape, i);
    clause_add(&c, ir_context(&c.b, IR_CTX_COMPAT, 0));
    (is_entry ? build_entry : build_exit)(builder, &c, shape);
    clause_end(&c, probes->items, probes->count);
}

static struct call_action *new_action(struct recorder *r, bool is_entry)
{
    struct call_action *call = arena_new(r->arena, struct call_action);
    *call = (struct call_action){
        {is_entry ? write_entry : write_exit, .name = "syscall"},
        r,
        arena_alloc(r->arena, (catalogue_count(r->catalogue) + 1) * sizeof(void *))};
    return call;
}

void add_syscalls(struct recorder *r)
{
    probe_list probes = {0};
    if (catalogue_match(r->catalogue, (struct probe_pattern){.provider = "syscall"}, &probes,
                        r->error) < 0)
        return;
    field_list late_fields = {0};
    vec_push(r->arena, &late_fields,
             (struct written_field){"argument", WRITTEN_INTEGER, .size = 1});
    vec_push(r->arena, &late_fields, (struct written_field)TEXT_FIELD("path"));
    struct builder builder = {r, new_action(r, true), new_action(r, false),
                              .late_action =
                                  plain_action(r, "syscall_late_path", late_fields, false)};
    for (int i = 0; i < MAX_PATHS; i++)
        builder.late[i] = ir_var_new(
            r->program, (struct ir_var){.name = "late", .scope = IR_THREAD, .type = IR_U64});

    uint32_t id_count = catalogue_count(r->catalogue) + 1;
    struct datum *shapes = arena_array(r->arena, struct datum, id_count);
    builder.shapes = arena_new(r->arena, struct ir_table);
    *builder.shapes = (struct ir_table){IR_U64, id_count, .items = shapes};

    struct dict by_needs = {0};
    VEC(probe_list *) groups = {0};
    vec_each(probe, &probes) {
        struct shape shape = shape_of(*probe);
        memcpy(&shapes[(*probe)->id].number, &shape, sizeof(shape));
        bool is_entry = (*probe)->hook == HOOK_SYSCALL_ENTRY;
        bool needs[] = {is_entry,
                        shape.paths[0],
                        shape.paths[1],
                        is_entry ? shape.address_in : shape.address_out,
                        !is_entry && shape.pair_out,
                        !is_entry && shape.messages_out,
                        !is_entry && shape.replaces_memory};
        probe_list **group = (probe_list **)dict_place(r->arena, &by_needs, needs, sizeof(needs));
        if (!*group)
            vec_push(r->arena, &groups, *group = arena_new(r->arena, probe_list));
        vec_push(r->arena, *group, *probe);
    }
    vec_each(group, &groups)
        add_group(&builder, *group);
}
