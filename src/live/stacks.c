#include "live/stacks.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ebpf/unwinder.h"
#include "sym/maps.h"

enum {
    /* The kernel refills its store of elements only after it has run low. */
    INSERT_ATTEMPTS = 100,
};

/* The copy that one frame is sending. */
struct sender {
    uint64_t ticket;
    struct stack_copy copy;
};

struct stacks {
    struct loaded *loaded;
    struct symbolizer *symbolizer;
    struct ring_buffer *news;
    const char
        *positions; /* in the news: a page that starts with ours, and one with the kernel's */
    struct sender *senders; /* for each frame */
    struct strbuf scratch;
    uint32_t last_node;
};

/* Returns its number, or 0 if the kernel has no room. */
static uint32_t load_node(struct stacks *s, const struct unwind_row *rows, size_t count)
{
    struct unwind_row node[NODE_ROWS];
    for (size_t i = 0; i < NODE_ROWS; i++)
        node[i] = i < count ? rows[i] : (struct unwind_row){.start = UINT32_MAX};
    uint32_t number = ++s->last_node;
    for (int attempt = 0; attempt < INSERT_ATTEMPTS; attempt++) {
        if (bpf_map_update_elem(s->loaded->maps.fds[MAP_NODES], &number, node, BPF_ANY) == 0)
            return number;
        if (errno == E2BIG)
            break;
    }
    return 0;
}

/* Returns the top node, or 0. */
static uint32_t load_rows(struct stacks *s, const struct unwind_row *rows, size_t count)
{
    if (count <= NODE_ROWS)
        return load_node(s, rows, count);
    unwind_table above = {0};
    uint32_t node = NODE_OF_GUESSES;
    for (size_t i = 0; i < count && node; i += NODE_ROWS) {
        node = load_node(s, rows + i, count - i);
        vec_push(NULL, &above,
                 (struct unwind_row){rows[i].start, (int32_t)node, .rule = RULE_NODE});
    }
    node = node ? load_rows(s, above.items, above.count) : 0;
    vec_free(&above);
    return node;
}

/* A table that the kernel has no room for is not tried again; its stacks keep coming as copies. */
static void load_table(struct stacks *s, struct code_file *file)
{
    int files = s->loaded->maps.fds[MAP_FILES];
    struct known_file known = {file->number, 0};
    if (file->is_offered)
        return;
    file->is_offered = true;
    bpf_map_lookup_elem(files, &file->identity, &known);
    known.table = load_rows(s, file->table.items, file->table.count);
    bpf_map_update_elem(files, &file->identity, &known, BPF_ANY);
}

static const unwind_table *table_of(void *owner, uint32_t number)
{
    struct stacks *s = owner;
    struct code_file *file = symbolizer_file(s->symbolizer, number);
    if (!file || !file->is_read)
        return NULL;
    load_table(s, file);
    return &file->table;
}

static void add_file(struct stacks *s, const struct news *news, size_t names_size)
{
    const char *names = news->file.names;
    s->scratch.length = 0;
    for (size_t end = names_size; end > 0;) {
        const char *before = memrchr(names, 0, end - 1);
        size_t start = before ? (size_t)(before + 1 - names) : 0;
        strbuf_putc(&s->scratch, '/');
        strbuf_add(&s->scratch, names + start, end - 1 - start);
        end = start;
    }
    struct file_sighting sighting = {(pid_t)news->file.pid, news->start, news->end,
                                     names_size ? strbuf_text(&s->scratch) : VDSO_NAME};
    symbolizer_add_file(s->symbolizer, news->value, news->file.identity, sighting);
}

static struct stack_copy *copy_for(struct stacks *s, const struct news *news)
{
    const struct layout *layout = &s->loaded->image.layout;
    struct sender *sender = &s->senders[(news->sender - layout->frames) / layout->frame_size];
    struct stack_copy *copy = &sender->copy;
    if (sender->ticket != news->ticket)
        copy->code.count = copy->returns.count = copy->bytes.length = 0;
    sender->ticket = news->ticket;
    copy->table_of = table_of;
    copy->owner = s;
    return copy;
}

static void add_to_copy(struct stacks *s, const struct news *news)
{
    struct stack_copy *copy = copy_for(s, news);
    if (news->kind == NEWS_CODE) {
        vec_push(NULL, &copy->code, (struct code_range){news->start, news->end, news->value});
    } else if (news->kind == NEWS_RETURN) {
        vec_push(NULL, &copy->returns, (struct displaced_return){news->start, news->value});
    } else if (news->kind == NEWS_PAGE) {
        copy->start = copy->bytes.length ? copy->start : news->start;
        strbuf_repeat(&copy->bytes, 0, news->start - copy->start - copy->bytes.length);
        strbuf_add(&copy->bytes, news->page, NEWS_PAGE_SIZE);
    } else {
        vec_each(range, &copy->code)
            symbolizer_seek(s->symbolizer, (pid_t)news->value, *range);
        s->scratch.length = 0;
        unwind_copy(copy, news->position, &s->scratch);
        symbolizer_answer(s->symbolizer, news->ticket, &s->scratch);
    }
}

static int take_news(void *context, void *data, size_t size)
{
    const struct news *news = data;
    if (news->kind == NEWS_FILE)
        add_file(context, news, size - offsetof(struct news, file.names));
    else
        add_to_copy(context, news);
    return 0;
}

struct stacks *stacks_open(struct loaded *loaded, struct symbolizer *symbolizer,
                           struct error *error)
{
    struct stacks *s = xcalloc(1, sizeof(*s));
    *s = (struct stacks){
        loaded, symbolizer, ring_buffer__new(loaded->maps.fds[MAP_NEWS], take_news, s, NULL),
        mmap(NULL, 2UL * getpagesize(), PROT_READ, MAP_SHARED, loaded->maps.fds[MAP_NEWS], 0),
        .senders = xcalloc(layout_frame_count(&loaded->image.layout), sizeof(struct sender))};
    if (loaded->image.layout.unwinds)
        symbolizer_keep_tables(symbolizer);
    if (s->news && s->positions != MAP_FAILED && load_node(s, &UNWIND_GUESS, 1) == NODE_OF_GUESSES)
        return s;
    error_errno(error, "cannot prepare the kernel for user stacks");
    stacks_close(s);
    return NULL;
}

void stacks_close(struct stacks *s)
{
    for (uint32_t i = 0; i < layout_frame_count(&s->loaded->image.layout); i++) {
        vec_free(&s->senders[i].copy.code);
        vec_free(&s->senders[i].copy.returns);
        strbuf_free(&s->senders[i].copy.bytes);
    }
    free(s->senders);
    ring_buffer__free(s->news);
    if (s->positions != MAP_FAILED)
        munmap((void *)s->positions, 2UL * getpagesize());
    strbuf_free(&s->scratch);
    free(s);
}

static void prepare_file(struct stacks *s, struct file_sighting sighting)
{
    struct file_identity identity;
    uint64_t *count = &loader_control(s->loaded)->files;
    if (*count < PLACE_MAX_FILE && file_identity_at(sighting, &identity))
        table_of(s, symbolizer_add_file(s->symbolizer, ++*count, identity, sighting)->number);
}

void stacks_prepare_for(struct stacks *s, pid_t pid)
{
    if (!s->loaded->image.layout.unwinds)
        return;
    struct arena arena = {0};
    mapping_list mappings = {0};
    mappings_read(&arena, pid, &mappings, &(struct error){0});
    /* A command that is held has no libraries yet, but is sure to want sonde's own C library. */
    size_t own = mappings.count;
    mappings_read(&arena, getpid(), &mappings, &(struct error){0});
    for (size_t i = 0; i < mappings.count; i++) {
        const struct mapping *mapping = &mappings.items[i];
        if (mapping->executable && (i < own || strstr(mapping->path, "/libc.so")))
            prepare_file(s, (struct file_sighting){i < own ? pid : getpid(), mapping->start,
                                                   mapping->end, mapping->path});
    }
    arena_free(&arena);
}

int stacks_fd(const struct stacks *s)
{
    return ring_buffer__epoll_fd(s->news);
}

static uint64_t position_in_news(const struct stacks *s, size_t page)
{
    return __atomic_load_n((const uint64_t *)(s->positions + page * getpagesize()),
                           __ATOMIC_ACQUIRE);
}

/* Reading stops at a piece that another CPU is still writing, though later ones are complete. */
void stacks_collect(struct stacks *s)
{
    uint64_t end = position_in_news(s, 1);
    while (position_in_news(s, 0) < end)
        if (ring_buffer__consume(s->news) <= 0)
            sched_yield();
}
