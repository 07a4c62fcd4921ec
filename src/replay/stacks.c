/* The stacks of events, in the form in which a handler takes them. */
#include "replay/replayer.h"
#include "sym/stack.h"

enum {
    IN_CALL_CHAIN = -2 /* in place of a field: perf has both stacks in one, with their addresses */
};

/* A stack's answer only has the field of its places, and as its constant that of its addresses. */
static void add_stack(struct replay *r, supply_list *supplies, enum ir_context context, int places,
                      int addresses)
{
    if (places != NO_FIELD)
        vec_push(r->arena, supplies,
                 (struct supply){context, .answer = {.field = places, .constant = addresses}});
}

void stacks_add_supplies(struct replay *r, const struct event_class *class, supply_list *supplies)
{
    bool has_chain = member_index(class->context, class->context_count, "callchain") >= 0;
    add_stack(r, supplies, IR_CTX_KERNEL_STACK,
              has_chain ? IN_CALL_CHAIN : field_by_names(class, "callstack_kernel"), NO_FIELD);
    add_stack(r, supplies, IR_CTX_USER_STACK,
              has_chain          ? IN_CALL_CHAIN
              : r->facts->is_own ? field_by_names(class, "callstack_user")
                                 : NO_FIELD,
              has_chain ? IN_CALL_CHAIN : field_by_names(class, "user_addresses"));
}

bool stack_is_whole(const struct answer *answer, uint32_t flags)
{
    return !(flags & STACK_WITH_ADDRESSES) || answer->constant != NO_FIELD;
}

static uint64_t word_at(struct value words, size_t index)
{
    return words.type->kind == FIELD_ARRAY && index < words.count ? value_item(words, index).number
                                                                  : 0;
}

static void add_frame(struct strbuf *stack, uint32_t flags, uint64_t place, uint64_t address)
{
    strbuf_add(stack, (uint64_t[]){place, address}, 8UL * stack_frame_words(flags));
}

static void add_frames(struct replay *r, const struct supply *wanted)
{
    if (wanted->answer.field == IN_CALL_CHAIN) {
        const named_frames *frames = frames_named(&r->frames);
        vec_each(frame, frames)
            if (frame->in_kernel == (wanted->context == IR_CTX_KERNEL_STACK))
                add_frame(&r->stack, wanted->number, frame->place, frame->address);
        return;
    }
    struct value places = event_field(r->event, wanted->answer.field);
    struct value addresses = event_field_or_none(r->event, (int)wanted->answer.constant);
    for (size_t i = 0; places.type->kind == FIELD_ARRAY && i < places.count; i++)
        add_frame(&r->stack, wanted->number, word_at(places, i), word_at(addresses, i));
}

void stack_give(struct replay *r, const struct supply *wanted, struct datum *out)
{
    struct strbuf *stack = &r->stack;
    uint32_t flags = wanted->number, frame_size = 8 * stack_frame_words(flags);
    size_t limit = stack_limit_of(wanted->context == IR_CTX_USER_STACK, out->length, flags);
    stack->length = 0;
    strbuf_repeat(stack, 0, sizeof(struct stack_header));
    add_frames(r, wanted);
    if (stack->length > sizeof(struct stack_header) + limit * frame_size) {
        stack->length = sizeof(struct stack_header) + limit * frame_size;
        if (flags & STACK_MARKS_LIMIT)
            add_frame(stack, flags, PLACE_INCOMPLETE, 0);
    }
    uint32_t size = stack->length - sizeof(struct stack_header);
    *(struct stack_header *)stack->data =
        (struct stack_header){size, size ? flags & STACK_WITH_ADDRESSES : 0};
    *out = (struct datum){0, stack->data, stack->length};
}
