/*
 * Handlers read the kernel's structs, and an ordinary trace has only fields. So a pointer to such a
 * struct is given as a stand-in address, and reads from there are answered from the fields:
 *
 *     0xe | the object (12 bits) | which instance of it (32 bits) | the offset (16 bits)
 *
 * Offsets are those of the types that the script was compiled with, whichever kernel's they are.
 */
#pragma once

#include "ir/ir.h"
#include "probe/probe.h"

struct replay;

/* How to get a number or a text. */
struct answer {
    /* Returns false if the trace has not told it. `instance` is that of the object being read. */
    bool (*get)(struct replay *r, const struct answer *answer, uint32_t instance,
                struct datum *out);
    int field;
    int64_t constant;
    struct object *object; /* if it is set, the number is an instance of it, to be pointed to */
};

struct piece {
    uint32_t offset, size; /* a text has no size */
    bool is_first_item;    /* of an array that has just one */
    struct answer answer;
};

struct object {
    uint32_t number;   /* objects with one number take turns, and have the same addresses */
    bool lasts;        /* it can be read in a later firing */
    bool has_identity; /* one instance has one address throughout */
    VEC(struct piece) pieces;
};

struct memory {
    struct arena *arena;
    VEC(struct object *) objects;
    struct object *task, *path, *request; /* NULL until they are needed */
};

struct object *object_new(struct memory *memory, struct object model);
/* Some characters, given by `text`. */
struct object *text_object(struct memory *memory, struct answer text);
/*
 * Has a member such as "q.disk.major" answered, if the type has it. The structs on the way are made
 * as they are needed, and are of the same instance. The answer for characters is a text.
 */
void object_add(struct memory *memory, struct object *object, struct kernel_type type,
                const char *path, struct answer answer);
/* NULL if it has nothing that gives a value of this type there. */
const struct piece *object_piece(const struct object *object, int64_t offset, struct ir_type type);

/* The answer's number, text or stand-in address. */
bool answer_get(struct replay *r, const struct answer *answer, uint32_t instance,
                struct datum *out);
/* Copies from an offset in a text, which zeros follow. */
void copy_padded(struct datum text, size_t from, char *bytes, size_t length);
int memory_read(struct replay *r, const struct memory *memory, uint64_t address, void *bytes,
                size_t length);

struct answer answer_constant(int64_t constant);
/* From the event under way. Its `get` is NULL if the field is NO_FIELD. */
struct answer answer_field(int field);
/* The instance that is being read. */
struct answer answer_same_instance(struct object *object);
