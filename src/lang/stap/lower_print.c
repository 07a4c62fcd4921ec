/*
 * The print family. The host does the formatting. For a kernel handler that needs the text of a
 * sprintf itself, as a key for one, each format also becomes a function in the IR.
 */
#include "ir/routines.h"
#include "lang/stap/format.h"
#include "lang/stap/histogram.h"
#include "lang/stap/lower.h"
#include "publish/json.h"

enum {
    MAX_MEMORY_BYTES = 1024, /* for one %m or %M */
    POINTER_DIGITS = 16,
};

struct print_action {
    struct stap_action base;
    struct stap_format format;
    const struct ir_stats *stats; /* of a histogram */
};

static uint32_t value_count(const struct format_piece *piece)
{
    return (piece->conversion != 0) + (piece->width == FORMAT_STAR) +
           (piece->precision == FORMAT_STAR);
}

static void note_values(struct host *host, const struct stap_format *format,
                        const struct datum *args)
{
    vec_each(piece, &format->pieces) {
        char letter = piece->conversion;
        args += value_count(piece);
        if (letter == 'm' || letter == 'M')
            json_add_bytes(host, args[-1].bytes,
                           piece->precision == FORMAT_STAR ? args[-2].number
                           : piece->precision              ? args[-1].length
                                                           : 0);
        else if (letter)
            json_add_value(host,
                           letter == 's'             ? IR_STRING_OF(0)
                           : strchr("uxXop", letter) ? IR_U64
                                                     : IR_I64,
                           false, args[-1]);
    }
}

static int print_values(const struct ir_action *action, struct host *host, const struct datum *args,
                        struct datum *result)
{
    const struct stap_format *format = &((const struct print_action *)action)->format;
    size_t start = host->out.length;
    stap_format_fill(&host->out, format, args, !result && host->escapes);
    if (result)
        stap_answer(host, start, result);
    else if (host->json)
        note_values(host, format, args);
    return 0;
}

/* Takes the counts of the buckets. */
static int print_histogram(const struct ir_action *action, struct host *host,
                           const struct datum *args, struct datum *result)
{
    const struct print_action *print = (const struct print_action *)action;
    int64_t *counts = xcalloc(ir_bucket_count(print->stats), sizeof(*counts));
    size_t start = host->out.length;
    memcpy(counts, args[0].bytes, args[0].length);
    stap_draw_histogram(&host->out, print->stats, counts,
                        &print->base.lowering->script->options->limits);
    strbuf_add(&host->out, vec_last(&print->format.pieces).text,
               vec_last(&print->format.pieces).length);
    if (host->json && !result)
        json_add_histogram(host, print->stats, counts);
    free(counts);
    if (result)
        stap_answer(host, start, result);
    return 0;
}

/* A copy, because by the time the host prints them a kernel handler may have changed them. */
static struct ir_value bucket_counts(struct emitter *e, const struct node *element)
{
    struct ir_builder *b = &e->b;
    struct ir_value *keys = stap_lower_children(e, element);
    stap_need_samples(e, element, keys);
    uint32_t count = ir_bucket_count(&element->variable->ir->stats);
    struct ir_value counts = ir_local(b, IR_BYTES_OF(count * sizeof(int64_t)));
    struct ir_insn extract = ir_on_element(IR_EXTRACT, element->variable->ir, keys);
    extract.part = IR_PART_BUCKET;
    extract.a = ir_copy_of(b, ir_const(0));
    ir_label next = ir_label_new(b);
    ir_place(b, next);
    struct ir_value offset = ir_op(b, extract.a, IR_MUL, ir_const(sizeof(int64_t)));
    ir_store(b, IR_I64, counts, offset, ir_compute(b, IR_I64, extract));
    ir_update(b, extract.a, IR_ADD, ir_const(1));
    ir_branch(b, extract.a, IR_LT, ir_const(count), next);
    return counts;
}

static struct ir_value routine(struct ir_builder *b, enum ir_routine which, struct ir_value x,
                               struct ir_value y)
{
    return ir_call_routine(b, which, (struct ir_value[]){x, y});
}

/* As many of `filler` as `text` is short of `width`. */
static struct ir_value filling(struct ir_builder *b, char filler, struct ir_value width,
                               struct ir_value text)
{
    return routine(b, IR_REPEAT, ir_const(filler), ir_op(b, width, IR_SUB, ir_length(b, text)));
}

static struct ir_value number_text(struct emitter *e, const struct format_piece *piece,
                                   struct ir_value number, struct ir_value width,
                                   struct ir_value precision)
{
    struct ir_builder *b = &e->b;
    struct ir_value prefix = ir_copy_of(b, ir_text(stap_format_prefix(piece)));
    if (piece->conversion == 'd') {
        number = ir_copy_of(b, number);
        ir_label positive = ir_if(b, number, IR_LT, ir_const(0));
        ir_move(b, prefix, ir_text("-"));
        ir_move(b, number, ir_op(b, ir_const(0), IR_SUB, number));
        ir_place(b, positive);
    }
    struct ir_value digits =
        routine(b, IR_DIGITS, number, ir_const(stap_format_base(piece->conversion)));
    if (piece->conversion == 'X')
        digits = ir_call_routine(b, IR_UPPER, &digits);
    if (piece->precision != FORMAT_UNSET)
        digits = ir_join(b, filling(b, '0', precision, digits), digits);
    if (piece->width != FORMAT_UNSET &&
        (piece->flags & (FORMAT_ZEROS | FORMAT_LEFT)) == FORMAT_ZEROS)
        digits = ir_join(b, filling(b, '0', ir_op(b, width, IR_SUB, ir_length(b, prefix)), digits),
                         digits);
    return ir_join(b, prefix, digits);
}

/* Its values are the parameters after the first. */
static struct ir_value piece_text(struct emitter *e, const struct format_piece *piece)
{
    struct ir_builder *b = &e->b;
    uint32_t next = 1;
    struct ir_value width = piece->width == FORMAT_STAR ? ir_param(next++) : ir_const(piece->width);
    struct ir_value precision =
        piece->precision == FORMAT_STAR ? ir_param(next++) : ir_const(piece->precision);
    struct ir_value text = ir_param(next++);
    if (piece->conversion == 'c')
        text = ir_call_routine(b, IR_CHARACTER, &text);
    else if (piece->conversion != 's')
        text = number_text(e, piece, text, width, precision);
    else if (piece->precision != FORMAT_UNSET)
        text = ir_slice(b, text, ir_const(0), precision);
    if (piece->width == FORMAT_UNSET)
        return text;
    struct ir_value spaces = filling(b, ' ', width, text);
    return piece->flags & FORMAT_LEFT ? ir_join(b, text, spaces) : ir_join(b, spaces, text);
}

typedef VEC(struct ir_type) type_list;

/* Each function is made once, for its key: syscall.* has hundreds of formats, of a few pieces. */
struct form {
    struct strbuf key;
    type_list parameters;
};

static void add_to_form(struct emitter *e, struct form *form, const struct format_piece *piece)
{
    strbuf_printf(&form->key, " %d %u %d %d %zu %.*s", piece->conversion, piece->flags,
                  piece->width, piece->precision, piece->length, (int)piece->length, piece->text);
    for (uint32_t left = value_count(piece); left; left--)
        vec_push(e->b.program->arena, &form->parameters,
                 left == 1 && piece->conversion == 's' ? emitter_string(e) : IR_I64);
}

/* Sets `e->b.function`, and returns whether that is new and needs its code. */
static bool open_form(struct emitter *caller, struct form *form, struct emitter *e)
{
    struct lowering *l = caller->lowering;
    void **known = dict_place(l->program->arena, &l->formats, form->key.data, form->key.length);
    strbuf_free(&form->key);
    if ((e->b.function = *known))
        return false;
    *e = emitter_new(l, "sprintf", emitter_string(caller), form->parameters.items,
                     form->parameters.count);
    e->b.span = caller->b.span;
    *known = e->b.function;
    return true;
}

/* Takes the text so far and the piece's values, and gives the text with the piece added. */
static struct ir_function *appender(struct emitter *caller, const struct format_piece *piece)
{
    struct arena *arena = caller->b.program->arena;
    struct form form = {0};
    struct emitter e;
    strbuf_puts(&form.key, "append");
    vec_push(arena, &form.parameters, emitter_string(caller));
    add_to_form(caller, &form, piece);
    if (!open_form(caller, &form, &e))
        return e.b.function;
    struct ir_value text = ir_param(0);
    if (piece->length)
        text = ir_join(&e.b, text, ir_text(arena_strndup(arena, piece->text, piece->length)));
    ir_return(&e.b, piece->conversion ? ir_join(&e.b, text, piece_text(&e, piece)) : text);
    return e.b.function;
}

/* NULL if the format has a conversion that only the host knows. */
static struct ir_function *kernel_form(struct emitter *caller, const struct stap_format *format)
{
    vec_each(piece, &format->pieces)
        if (piece->conversion && (strchr("bmM", piece->conversion) ||
                                  (piece->conversion == 'c' && piece->flags & FORMAT_ALTERNATE)))
            return NULL;
    struct form form = {0};
    struct emitter e;
    strbuf_puts(&form.key, "format");
    vec_each(piece, &format->pieces)
        add_to_form(caller, &form, piece);
    if (!open_form(caller, &form, &e))
        return e.b.function;
    struct ir_value text = ir_text("");
    uint32_t next = 0;
    vec_each(piece, &format->pieces) {
        struct ir_value args[] = {text, ir_param(next), ir_param(next + 1), ir_param(next + 2)};
        text = ir_call(&e.b, appender(&e, piece), args, 0);
        next += value_count(piece);
    }
    ir_return(&e.b, text);
    return e.b.function;
}

/* `address` has the precision before it, if that is a *. */
static struct ir_value memory_of(struct emitter *e, const struct node *node,
                                 const struct format_piece *piece, const struct ir_value *address)
{
    enum ir_space space = piece->flags & FORMAT_ALTERNATE ? IR_USER : IR_KERNEL;
    struct ir_value count = piece->precision == FORMAT_STAR    ? address[-1]
                            : piece->precision == FORMAT_UNSET ? ir_const(1)
                                                               : ir_const(piece->precision);
    bool is_small =
        count.form == IR_CONST && count.constant > 0 && count.constant < MAX_MEMORY_BYTES;
    struct ir_value bytes =
        ir_local(&e->b, IR_BYTES_OF(is_small ? count.constant : MAX_MEMORY_BYTES));
    ir_branch(&e->b, count, IR_UGT, ir_const(MAX_MEMORY_BYTES),
              stap_fault(e, node, "%m and %M show at most 1024 bytes", 0));
    ir_add(&e->b, (struct ir_insn){.op = IR_READ_INTO,
                                   .dst = bytes,
                                   .a = *address,
                                   .space = space,
                                   .args = (struct ir_value[]){ir_const(0), count},
                                   .arg_count = 2,
                                   .target = stap_read_fault(e, node, space, *address)});
    return bytes;
}

/* Before 1.3, a pointer was padded with zeros. */
static int old_pointer_precision(const struct format_piece *piece)
{
    int digits = piece->width - (int)strlen("0x");
    return digits < 0 || (digits > POINTER_DIGITS && !(piece->flags & FORMAT_LEFT)) ? POINTER_DIGITS
                                                                                    : digits;
}

/*
 * Fits the format to its values, and returns how many of those are left. A literal string moves
 * into the format: it is the script's own text, so it is neither sent from the kernel nor escaped.
 */
static uint32_t specialise(struct emitter *e, const struct node *node, struct ir_value *values,
                           struct stap_format *format)
{
    struct arena *arena = e->b.program->arena;
    struct ir_value *out = values;
    const struct ir_value *in = values;
    vec_each(written, &node->format->pieces) {
        struct format_piece piece = *written;
        for (int i = (piece.width == FORMAT_STAR) + (piece.precision == FORMAT_STAR); i--;)
            *out++ = *in++;
        if (piece.conversion == FORMAT_ANY)
            piece.conversion = ir_type_of(e->b.function, *in).kind == IR_INT ? 'd' : 's';
        if (piece.conversion == 'p' && stap_is_before(e->lowering->script->options, "1.3"))
            piece.precision =
                piece.precision == FORMAT_STAR ? FORMAT_STAR : old_pointer_precision(&piece);
        if (piece.conversion == 's' && in->form == IR_TEXT && piece.width == FORMAT_UNSET &&
            piece.precision == FORMAT_UNSET) {
            piece.text = arena_printf(arena, "%.*s%s", (int)piece.length, piece.text, in++->text);
            piece.length = strlen(piece.text);
            piece.conversion = 0;
        } else if (piece.conversion) {
            *out = *in++;
            if (strchr("mM", piece.conversion))
                *out = memory_of(e, node, &piece, out);
            out++;
        }
        vec_push(arena, &format->pieces, piece);
    }
    return out - values;
}

struct ir_value stap_lower_print(struct emitter *e, const struct node *node)
{
    struct print_action *print = (struct print_action *)stap_action_new(
        e->lowering, sizeof(*print), (struct ir_action){.run = print_values, .name = node->text});
    struct ir_action *action = &print->base.action;
    const struct node *first = child_of(node, 0);
    struct ir_value *values;
    uint32_t count;
    if (first && first->kind == NODE_HISTOGRAM) {
        const struct node *element = child_of(first, 0);
        values = arena_new(e->b.program->arena, struct ir_value);
        *values = bucket_counts(e, element);
        count = 1;
        action->run = print_histogram;
        print->format = *node->format;
        print->stats = &element->variable->ir->stats;
    } else {
        values = stap_lower_children(e, node);
        count = specialise(e, node, values, &print->format);
        if (node->format->to_string)
            action->in_kernel = kernel_form(e, &print->format);
    }
    if (node->format->to_string)
        return emitter_ask(e, emitter_string(e), action, values, count);
    ir_emit(&e->b, action, values, count);
    return ir_const(0);
}
