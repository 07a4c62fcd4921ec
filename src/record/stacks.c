/*
 * A stack is written as the places of sym/stack.h, which mean the same in every process. An event
 * names each place and each file once, so that another machine can read the trace.
 */
#include "record/recorder.h"
#include "sym/stack.h"
#include "sym/symbolizer.h"

enum {
    MAX_FRAMES = 127
};

void stacks_add_fields(struct recorder *r, field_list *fields)
{
    vec_push(r->arena, fields,
             (struct written_field){"callstack_kernel", WRITTEN_SEQUENCE, 8, .is_hex = true});
    vec_push(r->arena, fields,
             (struct written_field){"callstack_user", WRITTEN_SEQUENCE, 8, .is_hex = true});
}

void stacks_take(struct clause *c)
{
    clause_add(c, ir_compute(&c->b, IR_STACK_OF(kernel_stack_size(MAX_FRAMES)),
                             (struct ir_insn){IR_CONTEXT, .context = IR_CTX_KERNEL_STACK}));
    clause_add(c, ir_compute(&c->b, IR_STACK_OF(user_stack_size(MAX_FRAMES, 0)),
                             (struct ir_insn){IR_CONTEXT, .context = IR_CTX_USER_STACK,
                                              .number = STACK_MARKS_LIMIT}));
}

static void describe(struct recorder *r, struct symbolizer *symbolizer, struct written_event event,
                     uint64_t place)
{
    static const struct written_field PLACE[] = {HEX_FIELD("place"),     TEXT_FIELD("module"),
                                                 TEXT_FIELD("function"), HEX_FIELD("offset"),
                                                 HEX_FIELD("size"),      HEX_FIELD("address")};
    static const struct written_field FILE_FIELDS[] = {HEX_FIELD("base"), TEXT_FIELD("path"),
                                                       TEXT_FIELD("build_id")};
    if (!r->place_class.name) {
        r->place_class = (struct written_class){"sonde_place", PLACE, COUNT_OF(PLACE), 0};
        r->file_class =
            (struct written_class){"sonde_mapping", FILE_FIELDS, COUNT_OF(FILE_FIELDS), 0};
    }
    uint64_t base = place_in(place_file(place), 0);
    const struct code_file *file =
        place_file(place) <= PLACE_MAX_FILE ? symbolizer_file(symbolizer, place_file(place)) : NULL;
    if (file && recorder_is_new(r, &base, sizeof(base))) {
        event.class = &r->file_class;
        event.values = (struct written_value[]){
            {(int64_t)base, NULL, 0}, written_text(file->path), written_text(file->build_id)};
        ctf_write_lasting(r->writer, event);
    }
    struct place_name name = symbolizer_name(symbolizer, place);
    event.class = &r->place_class;
    event.values =
        (struct written_value[]){{(int64_t)place, NULL, 0},     written_text(name.module),
                                 written_text(name.function),   {(int64_t)name.offset, NULL, 0},
                                 {(int64_t)name.size, NULL, 0}, {(int64_t)name.address, NULL, 0}};
    ctf_write_lasting(r->writer, event);
}

void stacks_name_place(struct recorder *r, struct host *host, const struct written_event *event,
                       uint64_t place)
{
    if (place != PLACE_INCOMPLETE && recorder_is_new(r, &place, sizeof(place)))
        describe(r, host->symbolizer, *event, place);
}

/* A stack that has been settled is its header and then its places, with any mark as the last. */
void stacks_to_values(struct recorder *r, struct host *host, const struct written_event *event,
                      const struct datum *stacks, struct written_value *values)
{
    for (int i = 0; i < 2; i++) {
        const struct stack_header *header = (const struct stack_header *)stacks[i].bytes;
        const uint64_t *places = (const uint64_t *)(header + 1);
        values[i] = (struct written_value){0, places, header->size / 8};
        for (uint32_t frame = 0; frame < values[i].length; frame++)
            stacks_name_place(r, host, event, places[frame]);
    }
}
