/* Probes in user programs: which site fired, its values, and memory that is not resident yet. */
#include "ebpf/select/selector.h"
#include "ebpf/site_row.h"
#include "probe/kernel_type.h"

static struct operand cookie(struct selector *s)
{
    return lir_helper(s->l, get_attach_cookie, s->context);
}

static void place_rows(struct selector *s)
{
    struct strbuf row = {0};
    vec_each(probe, &s->handler->probes) {
        vec_each(site, &(*probe)->sites->list) {
            row.length = 0;
            site_row_write(site, &row);
            site->row =
                layout_constant(s->target->plan->program->arena, s->layout, row.data, row.length);
        }
        (*probe)->sites->linked = 0; /* the loader may be making a second attempt */
    }
    strbuf_free(&row);
}

/* Only to tell the user of the cost, so a count that preemption loses does not matter. */
static void count_hit(struct selector *s)
{
    struct lir *l = s->l;
    uint32_t *hits = &s->handler->probes.items[0]->sites->hits;
    *hits = layout_reserve(s->layout, s->layout->cpu_count * CACHE_LINE);
    struct operand cpu = lir_helper(l, get_smp_processor_id, NO_OPERAND);
    cpu = lir_at_most(l, cpu, s->layout->cpu_count - 1);
    lir_increase(l, lir_indexed(l, in_memory(*hits), lir_alu(l, cpu, BPF_MUL, imm(CACHE_LINE))),
                 imm(1));
}

/* The kernel counts none of those that it drops. Since 6.13 its depth leaves out this return. */
static void check_depth(struct selector *s)
{
    enum {
        MAX_URETPROBE_DEPTH = 64
    };
    struct lir *l = s->l;
    const struct btf *btf = catalogue_btf(s->target->plan->catalogue, &(struct error){0});
    int64_t state = kernel_offset_of(btf, "task_struct", "utask");
    int64_t depth = kernel_offset_of(btf, "uprobe_task", "depth");
    if (state < 0 || depth < 0)
        return;
    struct operand pending =
        lir_load_sized(l, at(lir_load(l, at(current_task(s), state)), depth), 4);
    lir_label shallow = lir_if(l, pending, IR_UGE, imm(MAX_URETPROBE_DEPTH - 1));
    runtime_count_loss(l, s->layout, IR_LOSS_DEPTH);
    lir_place(l, shallow);
}

/* The process that the site is for, or 0. */
static struct operand site_pid(struct selector *s)
{
    const struct user_site *first = s->handler->probes.items[0]->sites->list.items;
    bool varies = false;
    vec_each(probe, &s->handler->probes) {
        varies |= (*probe)->sites->may_grow;
        vec_each(site, &(*probe)->sites->list)
            varies |= !first || site->pid != first->pid;
    }
    if (first && !varies)
        return imm(first->pid);
    return lir_call(s->l, RUNTIME_SITE_PID, lir_alu(s->l, cookie(s), BPF_RSH, imm(32)));
}

void enter_user_probe(struct selector *s)
{
    struct lir *l = s->l;
    place_rows(s);
    /* The kernel's own filter lets in a vfork child, and the returns of other traced processes. */
    struct operand pid = site_pid(s);
    lir_label any = lir_if(l, pid, IR_NE, imm(0));
    lir_return_if(l, pid, IR_NE, task_id(s, IR_CTX_PID), imm(0));
    lir_place(l, any);
    count_hit(s);
    if (s->handler->hook == HOOK_URETPROBE)
        check_depth(s);
}

/* The register that the value is in at every site, or NULL. */
static const struct location *common_register(const struct selector *s, uint32_t index)
{
    const struct location *common = NULL;
    vec_each(probe, &s->handler->probes) {
        if ((*probe)->sites->may_grow)
            return NULL;
        vec_each(site, &(*probe)->sites->list) {
            if (index >= site->value_count ||
                (common && memcmp(common, &site->values[index], sizeof(*common)) != 0))
                return NULL;
            common = &site->values[index];
        }
    }
    return common && common->form == LOCATION_VALUE && common->base != NO_REGISTER &&
                   common->index == NO_REGISTER && !common->skip
               ? common
               : NULL;
}

struct operand site_value(struct selector *s, uint32_t index)
{
    struct lir *l = s->l;
    const struct location *common = common_register(s, index);
    if (common) {
        struct operand word = lir_load(l, at(s->context, 8L * common->base));
        return lir_extend(l, lir_add(l, word, common->offset), common->size, common->is_signed);
    }
    struct operand row = lir_alu(l, cookie(s), BPF_RSH, imm(32));
    return lir_call(l, RUNTIME_SITE_VALUE, lir_as_number(l, s->context), row, imm(index));
}

void fault_in(struct selector *s, struct operand address, uint32_t size)
{
    enum {
        SMALLEST_PAGE = 4096
    };
    for (uint32_t reached = 0; reached < size + SMALLEST_PAGE - 1; reached += SMALLEST_PAGE) {
        struct operand byte = lir_add(s->l, address, reached < size ? reached : size - 1);
        lir_helper(s->l, copy_from_user, lir_pointer(s->l, on_stack(STACK_WORD)), imm(1), byte);
    }
}
