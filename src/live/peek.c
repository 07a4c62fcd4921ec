#include "live/peek.h"

#include "ir/build.h"
#include "live/loader.h"

enum {
    PIECE = 1024
};

struct peek {
    struct arena arena;
    struct plan plan;
    struct loaded loaded;
    struct ir_function *service;
    struct ir_var *address, *length, *bytes, *task; /* `length` comes back as 0 after a success */
};

static struct ir_var *slot(struct ir_program *program, const char *name, struct ir_type type)
{
    return ir_var_new(program, (struct ir_var){.name = name, .type = type, .home = IR_HOME_SHARED});
}

static struct ir_program *build_program(struct peek *peek)
{
    struct ir_program *program = ir_program_new(&peek->arena, IR_COMM_SIZE);
    peek->address = slot(program, "address", IR_U64);
    peek->length = slot(program, "length", IR_U64);
    peek->bytes = slot(program, "bytes", IR_BYTES_OF(PIECE));
    peek->task = slot(program, "task", IR_U64);
    peek->service = ir_function_new(program, "peek", IR_NO_TYPE, NULL, 0);
    ir_clause_add(program, peek->service, NULL, 0);

    struct ir_builder b = {program, peek->service, {0}};
    struct ir_value bytes = ir_local(&b, peek->bytes->type);
    struct ir_value address = ir_get(&b, peek->address, NULL);
    struct ir_value args[] = {ir_const(0), ir_get(&b, peek->length, NULL)};
    ir_label unreadable = ir_label_new(&b);
    ir_set(&b, peek->task, NULL, ir_context(&b, IR_CTX_TASK, 0));
    ir_add(&b, (struct ir_insn){IR_READ_INTO, unreadable, bytes, address, .args = args,
                                .arg_count = 2, .space = IR_KERNEL});
    ir_set(&b, peek->bytes, NULL, bytes);
    ir_set(&b, peek->length, NULL, ir_const(0));
    ir_place(&b, unreadable);
    ir_return(&b, IR_NO_VALUE);
    return program;
}

struct peek *peek_open(struct catalogue *catalogue, struct error *error)
{
    struct peek *peek = xcalloc(1, sizeof(*peek));
    if (plan_make(&peek->plan, build_program(peek), catalogue, error) == 0 &&
        loader_open(&peek->loaded, &peek->plan, (struct load_options){0}, error) == 0)
        return peek;
    peek_close(peek);
    return NULL;
}

void peek_close(struct peek *peek)
{
    loader_close(&peek->loaded);
    arena_free(&peek->arena);
    free(peek);
}

static uint64_t *word(const struct peek *peek, const struct ir_var *var)
{
    return loader_scalar(&peek->loaded, var);
}

int peek_read(struct peek *peek, uint64_t address, void *bytes, size_t length, struct error *error)
{
    for (size_t done = 0; done < length; done += PIECE) {
        size_t piece = length - done < PIECE ? length - done : PIECE;
        *word(peek, peek->address) = address + done;
        *word(peek, peek->length) = piece;
        if (loader_run_service(&peek->loaded, peek->service, error) < 0 ||
            *word(peek, peek->length))
            return -1;
        memcpy((char *)bytes + done, word(peek, peek->bytes), piece);
    }
    return 0;
}

uint64_t peek_task(struct peek *peek, struct error *error)
{
    *word(peek, peek->length) = 0;
    loader_run_service(&peek->loaded, peek->service, error);
    return *word(peek, peek->task);
}
