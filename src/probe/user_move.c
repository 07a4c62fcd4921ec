#include "probe/user_move.h"

#include "probe/hook.h"
#include "probe/user_state.h"
#include "sym/code.h"

enum {
    MAX_STEPS = 16,
    REGISTER_COUNT = 64,
    SHORT_REACH = 130, /* of a jump with one byte of displacement */
};

/* A walk from a site. Each register holds what `origin` held at the site, plus `addend`. */
struct walk {
    const struct user_site *site;
    struct instruction at;
    uint64_t passed[MAX_STEPS]; /* where each step led */
    size_t steps;
    bool may_pass_lock;
    struct {
        uint8_t origin;
        int64_t addend;
    } registers[REGISTER_COUNT];
};

static bool walk_start(struct walk *w, const struct user_site *site)
{
    *w = (struct walk){.site = site};
    for (int i = 0; i < REGISTER_COUNT; i++)
        w->registers[i].origin = i;
    return code_decode(site->file, site->address, &w->at);
}

/* A locked instruction takes no probe, so passing it is the only way to probe its function. */
static bool walk_step(struct walk *w)
{
    if (w->site->file->header.e_machine != EM_X86_64)
        return false; /* the ways into an instruction are known only there */
    const struct instruction *at = &w->at;
    bool may_pass = w->site->kind == SITE_EARLY ? at->flow == FLOW_ON : at->is_harmless;
    if (!(may_pass || (at->is_locked && w->may_pass_lock)) || w->steps == MAX_STEPS ||
        w->site->kind == SITE_EXACT ||
        (w->site->kind == SITE_ON_RETURN && at->writes & UINT64_C(1) << REGISTER_SP))
        return false;
    for (int i = 0; i < REGISTER_COUNT; i++) {
        if (!(at->writes >> i & 1))
            continue;
        if (at->source == NO_REGISTER) {
            w->registers[i].origin = NO_REGISTER;
        } else {
            w->registers[i] = w->registers[at->source];
            w->registers[i].addend += at->addend;
        }
    }
    w->registers[REGISTER_PC].addend += (int64_t)(at->next - at->address);
    w->passed[w->steps++] = at->next;
    return code_decode(w->site->file, at->next, &w->at);
}

/* Points `*word` at a register that has its old value, and takes the difference off `*offset`. */
static bool follow_register(const struct walk *w, uint8_t *word, int scale, int64_t *offset)
{
    for (int i = 0; *word != NO_REGISTER && i < REGISTER_COUNT; i++) {
        int holder = (*word + i) % REGISTER_COUNT; /* by preference the same one */
        if (w->registers[holder].origin == *word) {
            *word = holder;
            *offset -= w->registers[holder].addend * (1 << scale);
            return true;
        }
    }
    return *word == NO_REGISTER;
}

/* The site as it is where the walk has got to. Returns false if a value in `needed` is lost. */
static bool follow_site(struct arena *arena, const struct walk *w, uint64_t needed,
                        struct user_site *site)
{
    site->address = w->at.address;
    if (site->kind == SITE_ON_RETURN || !site->value_count)
        return true;
    struct location *values =
        arena_copy(arena, site->values, site->value_count * sizeof(struct location));
    site->values = values;
    for (uint32_t i = 0; i < site->value_count; i++) {
        struct location *value = &values[i];
        if (value->form == LOCATION_UNKNOWN ||
            (follow_register(w, &value->base, 0, &value->offset) &&
             follow_register(w, &value->index, value->scale, &value->offset)))
            continue;
        if (needed & user_value_bit(i))
            return false;
        *value = (struct location){0};
    }
    return true;
}

/* Bytes are not told from instructions here, which can only add targets that are none. */
static void mark_far_targets(const uint8_t *code, size_t size, uint8_t *marks)
{
    for (size_t i = 1; i + sizeof(int32_t) < size; i++) {
        if ((code[i] & 0xfe) != 0xe8 && (code[i - 1] != 0x0f || (code[i] & 0xf0) != 0x80))
            continue;
        int32_t displacement;
        memcpy(&displacement, code + i + 1, sizeof(displacement));
        size_t target = i + 1 + sizeof(displacement) + displacement;
        if (target < size)
            marks[target / 8] |= 1 << target % 8;
    }
}

/* Whether a call or a long jump, anywhere in the segment, may go to the address. */
static bool is_far_target(struct catalogue *catalogue, const struct elf_file *file,
                          uint64_t address)
{
    vec_each(segment, &file->segments) {
        uint64_t offset = address - segment->p_vaddr;
        if (segment->p_type != PT_LOAD || offset >= segment->p_filesz)
            continue;
        uint8_t **marks = (uint8_t **)dict_place(catalogue->arena, &user_state(catalogue)->targets,
                                                 &segment, sizeof(void *));
        if (!*marks) {
            struct bytes code = elf_file_bytes(file, segment->p_vaddr);
            *marks = arena_alloc(catalogue->arena, segment->p_filesz / 8 + 1);
            mark_far_targets(code.data, code.size, *marks);
        }
        return (*marks)[offset / 8] >> offset % 8 & 1;
    }
    return true;
}

/* The same for a short jump from outside `decoded`. */
static bool is_near_target(const struct elf_file *file, uint64_t address,
                           const struct elf_symbol *decoded)
{
    for (uint64_t from = address - SHORT_REACH; from != address + SHORT_REACH; from++) {
        struct bytes code = elf_file_bytes(file, from);
        if (code.size < 2 || from - decoded->address < decoded->size)
            continue;
        uint8_t opcode = code.data[0];
        if (((opcode & 0xf0) == 0x70 || (opcode & 0xfc) == 0xe0 || opcode == 0xeb) &&
            from + 2 + (int8_t)code.data[1] == address)
            return true;
    }
    return false;
}

/*
 * Whether the instructions that the walk has reached can be reached in any other way. Where a
 * computed jump goes is not known, but no loop starts at the push that saves the first register.
 */
static bool has_side_entrance(struct catalogue *catalogue, const struct walk *w, bool needs_proof)
{
    struct elf_file *file = w->site->file;
    const struct elf_symbol *found = elf_file_symbol_at(file, w->site->address);
    struct elf_symbol function = found ? *found : (struct elf_symbol){0};
    instruction_list code = {0};
    if (!code_decode_all(file, &function, &code))
        function.size = 0;
    bool computes_jumps = !function.size, entered = false;
    vec_each(at, &code) {
        computes_jumps |= at->flow == FLOW_JUMP && !at->target;
        entered |= at->target > w->site->address && at->target <= w->at.address;
    }
    vec_free(&code);
    for (size_t i = 0; i < w->steps && !entered; i++)
        entered = elf_file_symbol_at(file, w->passed[i]) != found ||
                  is_far_target(catalogue, file, w->passed[i]) ||
                  is_near_target(file, w->passed[i], &function);
    return entered || (needs_proof && computes_jumps && !w->at.is_push);
}

bool user_site_make_safe(struct catalogue *catalogue, struct user_site *site)
{
    struct walk w;
    if (!walk_start(&w, site))
        return false;
    w.may_pass_lock = true;
    while (!w.at.takes_probe)
        if (!walk_step(&w))
            return false;
    return !w.steps ||
           (!has_side_entrance(catalogue, &w, false) && follow_site(catalogue->arena, &w, 0, site));
}

struct move {
    struct user_site *site;
    struct user_site moved;
};

struct mover {
    struct catalogue *catalogue;
    struct arena scratch;
    struct dict staying; /* the places of the sites that cannot move */
    VEC(struct move) moves;
};

static void **staying_at(struct mover *m, const struct elf_file *file, uint64_t address)
{
    uint64_t key[] = {(uintptr_t)file, address};
    return dict_place(&m->scratch, &m->staying, key, sizeof(key));
}

static bool find_cheaper_place(struct catalogue *catalogue, const struct user_sites *needs,
                               struct user_site *site)
{
    struct walk w;
    struct user_site start = *site;
    if (!walk_start(&w, &start) || (needs->needs_registers && site->kind != SITE_ON_RETURN))
        return false;
    while (!w.at.is_emulated)
        if (!walk_step(&w))
            return false;
    return w.steps && follow_site(catalogue->arena, &w, needs->needed_values, site) &&
           !has_side_entrance(catalogue, &w, site->kind != SITE_EARLY);
}

static void consider(struct mover *m, const struct user_sites *needs, struct user_site *site)
{
    struct move move = {site, *site};
    if (site->kind == SITE_REFUSED || site->kind == SITE_QUESTION)
        return;
    if (find_cheaper_place(m->catalogue, needs, &move.moved))
        vec_push(&m->scratch, &m->moves, move);
    else
        *staying_at(m, site->file, site->address) = site;
}

/* To leave a site behind would add a trap, and to pass one would change the order of firing. */
static bool meets_another(struct mover *m, const struct move *move)
{
    for (uint64_t address = move->site->address; address <= move->moved.address; address++)
        if (*staying_at(m, move->site->file, address))
            return true;
    return false;
}

void user_sites_move(struct catalogue *catalogue, const probe_list *probes)
{
    struct mover m = {.catalogue = catalogue};
    if (hook_is_ruled_out("move"))
        return;
    vec_each(probe, probes)
        vec_each(site, &(*probe)->sites->list)
            consider(&m, (*probe)->sites, site);
    vec_each(move, &m.moves)
        if (!meets_another(&m, move))
            *move->site = move->moved;
    arena_free(&m.scratch);
}
