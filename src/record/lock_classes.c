/*
 * The kernel tells only a lock's address. A handler notes what is true of that memory at the time,
 * and the host works out the object's type from it, and the member from BTF.
 */
#include <bpf/btf.h>
#include <sys/socket.h>
#include <sys/sysinfo.h>

#include "probe/kernel_type.h"
#include "record/fields.h"
#include "record/lock_sites.h"
#include "sym/elf.h"

enum {
    PAGE_BITS = 12,
    MAX_SLAB_ORDER = 4,
    MAX_NODES = 64,
    /* A member this large is an object in its own right, such as the inode in a file system's. */
    MIN_OBJECT_SIZE = 256,
    MAX_SLACK = 64, /* between a type's size and that of its cache's objects */
};

/* Where x86-64 has these unless it places them at random, and then has variables to say where. */
#define DEFAULT_DIRECT_MAP UINT64_C(0xffff888000000000)
#define DEFAULT_PAGE_ARRAY UINT64_C(0xffffea0000000000)

#define PAGE_ARRAY_SIZE (UINT64_C(1) << 40)

enum object {
    OBJECT_MM = 1,
    OBJECT_INODE,
    OBJECT_SOCKET,
    OBJECT_RUN_QUEUE
};

static const char *const OBJECT_TYPES[] = {NULL, "mm_struct", "inode", "unix_sock", "rq"};

struct landmark {
    uint64_t address;
    struct kernel_type type; /* a struct, or the section of a CPU's variables */
};

struct lock_classes {
    uint64_t direct_map_at, page_array_at; /* the addresses of those variables, or 0 */
    uint64_t page_array;
    VEC(struct landmark) landmarks;
    struct dict caches;
};

struct cache {
    const char *type;
    uint32_t stride;
};

static struct kernel_type struct_named(struct recorder *r, const char *name)
{
    return catalogue_type(r->catalogue, name, BTF_KIND_STRUCT);
}

static int64_t size_of(struct kernel_type type)
{
    return type.id ? btf__resolve_size(type.btf, type.id) : 0;
}

static uint64_t symbol_address(struct recorder *r, const char *name)
{
    uint64_t address = 0;
    catalogue_symbol(r->catalogue, name, &address, &(struct kernel_type){0}, &(struct error){0});
    return address;
}

static struct ir_value word_at(struct clause *c, struct ir_value base, int64_t offset,
                               ir_label unreadable)
{
    return ir_read(&c->b, IR_U64, IR_KERNEL, ir_op(&c->b, base, IR_ADD, ir_const(offset)),
                   unreadable);
}

/*
 * A slab is aligned to its size, and all its pages but the first have the lowest bit of their
 * second word set. Whether the page is a slab at all shows when the host reads the cache.
 */
static void find_slab(struct lock_classes *classes, struct clause *c, struct ir_value address,
                      struct ir_value *clues)
{
    struct ir_builder *b = &c->b;
    ir_label none = ir_label_new(b);
    ir_label found = ir_label_new(b);
    struct ir_value direct_map = ir_const((int64_t)DEFAULT_DIRECT_MAP);
    struct ir_value pages = ir_const((int64_t)DEFAULT_PAGE_ARRAY);
    if (classes->direct_map_at && classes->page_array_at) {
        direct_map = word_at(c, ir_const((int64_t)classes->direct_map_at), 0, none);
        pages = word_at(c, ir_const((int64_t)classes->page_array_at), 0, none);
    }
    ir_branch(b, address, IR_UGE, pages, none);
    struct ir_value physical = ir_op(b, address, IR_SUB, direct_map);
    struct ir_value first = ir_op(b, physical, IR_SHR, ir_const(PAGE_BITS));
    struct ir_value page = ir_local(b, IR_U64);
    for (int order = 0; order <= MAX_SLAB_ORDER; order++) {
        ir_update(b, first, IR_AND, ir_const(-(INT64_C(1) << order)));
        ir_move(b, page, ir_op(b, first, IR_MUL, ir_const(size_of(struct_named(c->r, "page")))));
        ir_update(b, page, IR_ADD, pages);
        ir_branch(b, ir_op(b, word_at(c, page, 8, none), IR_AND, ir_const(1)), IR_EQ, ir_const(0),
                  found);
    }
    ir_jump(b, none);
    ir_place(b, found);
    struct ir_value cache = word_at(c, page, member_offset(c->r, "slab", "slab_cache"), none);
    ir_branch(b, cache, IR_GE, ir_const(0), none);
    ir_move(b, clues[CLUE_OBJECT], cache);
    ir_move(b, clues[CLUE_OFFSET],
            ir_op(b, physical, IR_SUB, ir_op(b, first, IR_SHL, ir_const(PAGE_BITS))));
    ir_place(b, none);
}

/* A handler's search for the object that a lock is in. */
struct inquiry {
    struct clause *c;
    struct ir_value address, *clues;
    ir_label found;
};

static void conclude(const struct inquiry *q, enum object object, struct ir_value offset)
{
    ir_move(&q->c->b, q->clues[CLUE_OBJECT], ir_const(object));
    ir_move(&q->c->b, q->clues[CLUE_OFFSET], offset);
    ir_jump(&q->c->b, q->found);
}

static void find_in_mm(const struct inquiry *q)
{
    struct clause *c = q->c;
    struct ir_builder *b = &c->b;
    ir_label none = ir_label_new(b);
    struct ir_value mm =
        word_at(c, ir_context(b, IR_CTX_TASK, 0), member_offset(c->r, "task_struct", "mm"), none);
    struct ir_value offset = ir_op(b, q->address, IR_SUB, mm);
    ir_branch(b, offset, IR_UGE, ir_const(size_of(struct_named(c->r, "mm_struct"))), none);
    conclude(q, OBJECT_MM, offset);
    ir_place(b, none);
}

/* Some objects give themselves away by a `pointer` to a `member` of their own, or to their start.
 */
static void find_by_own_pointer(const struct inquiry *q, enum object object, const char *lock,
                                const char *pointer, const char *member)
{
    struct clause *c = q->c;
    struct ir_builder *b = &c->b;
    const char *type = OBJECT_TYPES[object];
    int64_t offset = member_offset(c->r, type, lock);
    if (offset < 0 || member_offset(c->r, type, pointer) < 0)
        return;
    ir_label none = ir_label_new(b);
    struct ir_value start = ir_op(b, q->address, IR_SUB, ir_const(offset));
    struct ir_value expected =
        ir_op(b, start, IR_ADD, ir_const(member ? member_offset(c->r, type, member) : 0));
    ir_branch(b, word_at(c, start, member_offset(c->r, type, pointer), none), IR_NE, expected,
              none);
    conclude(q, object, ir_const(offset));
    ir_place(b, none);
}

/* Sockets' caches are often merged with others. But a socket has its protocol twice. */
static void find_in_socket(const struct inquiry *q, const char *lock)
{
    struct clause *c = q->c;
    struct ir_builder *b = &c->b;
    int64_t offset = member_offset(c->r, "unix_sock", lock);
    if (offset < 0)
        return;
    ir_label none = ir_label_new(b);
    struct ir_value socket = ir_op(b, q->address, IR_SUB, ir_const(offset));
    struct ir_value protocol =
        word_at(c, socket, member_offset(c->r, "sock", "__sk_common.skc_prot"), none);
    ir_branch(b, protocol, IR_GE, ir_const(-1), none);
    ir_branch(b, word_at(c, socket, member_offset(c->r, "sock", "sk_prot_creator"), none), IR_NE,
              protocol, none);
    if (offset >= size_of(struct_named(c->r, "sock"))) {
        struct ir_value family =
            word_at(c, socket, member_offset(c->r, "sock", "__sk_common.skc_family"), none);
        ir_branch(b, ir_extend(b, family, IR_INT_OF(2, false)), IR_NE, ir_const(AF_UNIX), none);
    }
    conclude(q, OBJECT_SOCKET, ir_const(offset));
    ir_place(b, none);
}

/* A kernel that lists the bounds of its variables lists those too. */
static void find_among_variables(const struct inquiry *q)
{
    struct clause *c = q->c;
    uint64_t start = symbol_address(c->r, "_sdata"), end = symbol_address(c->r, "__bss_stop");
    if (start && end)
        ir_branch(&c->b, ir_op(&c->b, q->address, IR_SUB, ir_const((int64_t)start)), IR_ULT,
                  ir_const((int64_t)(end - start)), q->found);
}

struct ir_value gather_clues(struct lock_tracer *t, struct clause *c, struct ir_value address,
                             struct ir_value flags, struct ir_value *clues)
{
    struct ir_builder *b = &c->b;
    t->classes = arena_new(t->r->arena, struct lock_classes);
    t->classes->direct_map_at = symbol_address(t->r, "page_offset_base");
    t->classes->page_array_at = symbol_address(t->r, "vmemmap_base");
    for (int i = 0; i < CLUE_COUNT; i++)
        clues[i] = ir_local(b, IR_I64);
    struct ir_value is_sure = ir_copy_of(b, ir_const(1));
    struct inquiry q = {c, address, clues, ir_label_new(b)};
    find_among_variables(&q);
    find_in_mm(&q);
    find_by_own_pointer(&q, OBJECT_INODE, "i_rwsem", "i_mapping", "i_data");
    ir_label no_spinlock = ir_if(b, flags, IR_EQ, ir_const(LOCK_SPIN));
    find_by_own_pointer(&q, OBJECT_RUN_QUEUE, "__lock", "cfs.rq", NULL);
    find_by_own_pointer(&q, OBJECT_INODE, "i_lock", "i_mapping", "i_data");
    find_by_own_pointer(&q, OBJECT_INODE, "i_rwsem.wait_lock", "i_mapping", "i_data");
    find_in_socket(&q, "lock");
    find_in_socket(&q, "sk.sk_receive_queue.lock");
    find_in_socket(&q, "sk.sk_lock.slock");
    ir_place(b, no_spinlock);
    ir_move(b, is_sure, ir_const(0));
    if (ELF_OWN_MACHINE == EM_X86_64) /* arm64 does not tell where its array of pages is */
        find_slab(t->classes, c, address, clues);
    ir_place(b, q.found);
    return is_sure;
}

/* `path` names what has `type`. Returns it as far as the lock, if one is at that very offset. */
static const char *find_lock(struct arena *arena, struct kernel_type type, uint64_t offset,
                             const char *lock_struct, const char *path)
{
    type = kernel_type_strip(type);
    const struct btf_type *record = btf__type_by_id(type.btf, type.id);
    if (btf_is_array(record)) {
        struct kernel_type item = kernel_type_at(type.btf, btf_array(record)->type);
        return size_of(item) > 0 ? find_lock(arena, item, offset % size_of(item), lock_struct, path)
                                 : NULL;
    }
    if (!btf_is_composite(record))
        return NULL;
    const char *name = btf__name_by_offset(type.btf, record->name_off);
    if (!offset && strcmp(name, lock_struct) == 0)
        return path;
    if (*name && (!path || record->size >= MIN_OBJECT_SIZE))
        path = name;
    const char *found = NULL;
    for (int i = 0; i < btf_vlen(record) && !found; i++) {
        const struct btf_member *member = &btf_members(record)[i];
        struct kernel_type inner = kernel_type_at(type.btf, member->type);
        uint64_t within = offset - btf_member_bit_offset(record, i) / 8;
        name = btf__name_by_offset(type.btf, member->name_off);
        bool is_wrapping = !*name || strcmp(name, "rlock") == 0 || strcmp(name, "raw_lock") == 0;
        if (within < (uint64_t)size_of(inner))
            found = find_lock(arena, inner, within, lock_struct,
                              is_wrapping ? path : arena_printf(arena, "%s.%s", path, name));
    }
    return found;
}

/* The lock that is being named. */
struct search {
    struct naming *n;
    struct recorder *r;
    const char *lock_struct;
};

static const char *lock_in(const struct search *s, const char *type_name, uint64_t offset)
{
    struct kernel_type type = struct_named(s->r, type_name);
    return offset < (uint64_t)size_of(type)
               ? find_lock(&s->n->arena, type, offset, s->lock_struct, NULL)
               : NULL;
}

/* 0 if it cannot be read. */
static uint64_t peek(const struct search *s, uint64_t address, size_t size)
{
    struct host_world *world = s->n->host->world;
    uint64_t word = 0;
    return world->read(world, IR_KERNEL, address, &word, size) < 0 ? 0 : word;
}

/* Most caches are named after their type, with a word added or changed. */
static const char *type_of_cache(struct recorder *r, const char *name, int64_t object_size)
{
    static const char *const ODD[][2] = {
        {"filp", "file"},         {"sock_inode_cache", "socket_alloc"},
        {"UNIX", "unix_sock"},    {"UNIX-STREAM", "unix_sock"},
        {"TCP", "tcp_sock"},      {"TCPv6", "tcp6_sock"},
        {"UDP", "udp_sock"},      {"UDPv6", "udp6_sock"},
        {"net_namespace", "net"}, {"mnt_cache", "mount"}};
    for (size_t i = 0; i < COUNT_OF(ODD); i++)
        if (strcmp(name, ODD[i][0]) == 0)
            return ODD[i][1];
    const char *suffix = strstr(name, "_cache");
    for (int i = 0; i < 3; i++) {
        const char *type = arena_printf(r->arena, "%.*s%s", suffix ? (int)(suffix - name) : 64,
                                        name, (const char *[]){"", "_struct", "_info"}[i]);
        int64_t size = size_of(struct_named(r, type));
        /* A task_struct is cut short, by the registers that the machine lacks. */
        if (size && (size <= object_size || !suffix) && size + MAX_SLACK >= object_size)
            return type;
    }
    return NULL;
}

static struct cache read_cache(const struct search *s, uint64_t address)
{
    struct recorder *r = s->r;
    uint64_t text = peek(s, address + member_offset(r, "kmem_cache", "name"), 8);
    char name[32] = "";
    for (size_t i = 0; text && i < sizeof(name) - 1 && (!i || name[i - 1]); i++)
        name[i] = (char)peek(s, text + i, 1);
    uint64_t size = peek(s, address + member_offset(r, "kmem_cache", "object_size"), 4);
    return (struct cache){*name ? type_of_cache(r, name, (int64_t)size) : NULL,
                          peek(s, address + member_offset(r, "kmem_cache", "size"), 4)};
}

static const char *lock_in_slab(const struct search *s, uint64_t cache_address, uint64_t offset)
{
    struct cache **known = (struct cache **)dict_place(s->r->arena, &s->n->t->classes->caches,
                                                       &cache_address, sizeof(cache_address));
    if (!*known) {
        *known = arena_new(s->r->arena, struct cache);
        **known = read_cache(s, cache_address);
    }
    return (*known)->type && (*known)->stride
               ? lock_in(s, (*known)->type, offset % (*known)->stride)
               : NULL;
}

/* Objects that last as long as the kernel does, and that its variables lead to. */
static void find_landmarks(const struct search *s, struct lock_classes *classes)
{
    struct recorder *r = s->r;
    uint64_t nodes = symbol_address(r, "node_data");
    uint64_t cpu_offsets = symbol_address(r, "__per_cpu_offset");
    for (uint64_t node, i = 0; nodes && i < MAX_NODES && (node = peek(s, nodes + 8 * i, 8)); i++)
        vec_push(r->arena, &classes->landmarks,
                 (struct landmark){node, struct_named(r, "pglist_data")});
    struct kernel_type section = catalogue_type(r->catalogue, ".data..percpu", BTF_KIND_DATASEC);
    uint64_t start = symbol_address(r, "__per_cpu_start");
    for (int cpu = 0; cpu_offsets && section.id && cpu < get_nprocs_conf(); cpu++)
        vec_push(r->arena, &classes->landmarks,
                 (struct landmark){start + peek(s, cpu_offsets + 8 * (uint64_t)cpu, 8), section});
    classes->page_array =
        classes->page_array_at ? peek(s, classes->page_array_at, 8) : DEFAULT_PAGE_ARRAY;
}

static const char *lock_near(const struct search *s, struct landmark landmark, uint64_t offset)
{
    const struct btf *btf = landmark.type.btf;
    const struct btf_type *record =
        landmark.type.id ? btf__type_by_id(btf, landmark.type.id) : NULL;
    if (!record || offset >= record->size)
        return NULL;
    if (!btf_is_datasec(record))
        return find_lock(&s->n->arena, landmark.type, offset, s->lock_struct, NULL);
    for (int i = 0; i < btf_vlen(record); i++) {
        const struct btf_var_secinfo *place = &btf_var_secinfos(record)[i];
        const struct btf_type *variable = btf__type_by_id(btf, place->type);
        if (offset - place->offset < place->size)
            return find_lock(&s->n->arena, kernel_type_at(btf, variable->type),
                             offset - place->offset, s->lock_struct,
                             btf__name_by_offset(btf, variable->name_off));
    }
    return NULL;
}

const char *class_by_clues(struct naming *n, const char *lock_struct, const struct datum *clues)
{
    struct search s = {n, n->t->r, lock_struct};
    struct lock_classes *classes = n->t->classes;
    uint64_t address = n->site.address;
    if (!classes->page_array)
        find_landmarks(&s, classes);
    int64_t object = clues[CLUE_OBJECT].number, offset = clues[CLUE_OFFSET].number;
    const char *name = object > 0 ? lock_in(&s, OBJECT_TYPES[object], offset) : NULL;
    vec_each(landmark, &classes->landmarks)
        name = name ? name : lock_near(&s, *landmark, address - landmark->address);
    if (!name && object < 0)
        name = lock_in_slab(&s, object, offset);
    /* The lock of a page table is in what describes its page. */
    int64_t stride = size_of(struct_named(s.r, "page"));
    if (!name && stride && address - classes->page_array < PAGE_ARRAY_SIZE)
        name = lock_in(&s, struct_named(s.r, "ptdesc").id ? "ptdesc" : "page",
                       (address - classes->page_array) % stride);
    return name;
}
