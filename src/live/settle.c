#include "live/settle.h"

void settle_entry(struct symbolizer *symbolizer, const struct site *site, const struct entry *entry,
                  struct datum *fields, struct strbuf *room)
{
    site_unpack(site, entry, fields);
    if (!site->has_stacks)
        return;
    char *next = strbuf_room(room, site->max_size);
    for (uint32_t i = 0; i < site->field_count; i++) {
        const struct field *field = &site->fields[i];
        if (field->form != FIELD_STACK)
            continue;
        symbolizer_settle(symbolizer, fields[i].bytes, fields[i].length, next, field->size);
        fields[i] = (struct datum){0, next, field->size};
        next += field->size;
    }
}

static int64_t settle_place(void *symbolizer, enum ir_meaning meaning, int64_t place)
{
    return (int64_t)(meaning == IR_A_MODULE ? symbolizer_module_of(symbolizer, place)
                                            : symbolizer_function_of(symbolizer, place));
}

void settle_keys(struct agg_store *store, struct symbolizer *symbolizer)
{
    agg_store_liken(store, (struct agg_likeness){settle_place, symbolizer});
}
