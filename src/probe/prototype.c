#include "probe/prototype.h"

#include <bpf/btf.h>

#include "probe/kernel_type.h"

/* The words of struct pt_regs that hold arguments and the result, by the C calling convention. */
#ifdef __x86_64__
static const uint8_t argument_registers[] = {14, 13, 12, 11, 9, 8}; /* di, si, dx, cx, r8, r9 */
enum {
    RESULT_REGISTER = 10,
    FIRST_STACK_WORD = 1, /* above the return address */
};
#else
static const uint8_t argument_registers[] = {0, 1, 2, 3, 4, 5, 6, 7};
enum {
    RESULT_REGISTER = 0,
    FIRST_STACK_WORD = 0,
};
#endif

enum {
    REGISTER_COUNT = COUNT_OF(argument_registers),
    MAX_WORDS_IN_REGISTERS = 2, /* a larger value travels through memory */
    MAX_FENTRY_WORDS = 6,       /* in Linux 6.1 */
};

static const struct btf_type *prototype_of(struct kernel_type function)
{
    return btf__type_by_id(function.btf, btf__type_by_id(function.btf, function.id)->type);
}

static uint32_t words_of(const struct btf *btf, uint32_t id)
{
    int64_t size = id ? btf__resolve_size(btf, id) : 0;
    return size > 0 ? align_up(size, sizeof(uint64_t)) / sizeof(uint64_t) : 0;
}

bool prototype_suits_fentry(struct kernel_type function)
{
    const struct btf_type *prototype = prototype_of(function);
    uint32_t total = 0;
    for (uint32_t i = 0; i < btf_vlen(prototype); i++) {
        uint32_t words = words_of(function.btf, btf_params(prototype)[i].type);
        if (!words || words > MAX_WORDS_IN_REGISTERS) /* no words: "..." or an empty struct */
            return false;
        total += words;
    }
    struct kernel_type result = kernel_type_strip(kernel_type_at(function.btf, prototype->type));
    return total <= MAX_FENTRY_WORDS && words_of(result.btf, result.id) <= 1 &&
           !btf_is_composite(btf__type_by_id(result.btf, result.id));
}

/* `word` counts the words of the arguments before it. */
static struct probe_location locate(enum probe_hook hook, uint32_t word)
{
    if (hook != HOOK_KPROBE)
        return (struct probe_location){AT_WORD, word};
    if (word < REGISTER_COUNT)
        return (struct probe_location){AT_WORD, argument_registers[word]};
    return (struct probe_location){AT_STACK, word - REGISTER_COUNT + FIRST_STACK_WORD};
}

static struct probe_signature bare_registers(struct arena *arena)
{
    struct probe_arg *args = arena_array(arena, struct probe_arg, REGISTER_COUNT);
    for (uint32_t i = 0; i < REGISTER_COUNT; i++)
        args[i].location = locate(HOOK_KPROBE, i);
    return (struct probe_signature){.args = args, .arg_count = REGISTER_COUNT};
}

/* It stops at the first argument that is not simply next in line. Sets `*word` to the total. */
static struct probe_signature typed_arguments(struct arena *arena, const struct probe *probe,
                                              uint32_t *word)
{
    const struct btf *btf = probe->target.btf;
    const struct btf_type *prototype = prototype_of(probe->target);
    struct probe_arg *args = arena_array(arena, struct probe_arg, btf_vlen(prototype));
    uint32_t count = 0;
    for (; count < btf_vlen(prototype); count++) {
        const struct btf_param *parameter = &btf_params(prototype)[count];
        uint32_t words = words_of(btf, parameter->type);
        bool straddles = *word<REGISTER_COUNT && * word + words> REGISTER_COUNT;
        if (!words || words > MAX_WORDS_IN_REGISTERS || straddles)
            break;
        const char *name = btf__name_by_offset(btf, parameter->name_off);
        args[count] =
            (struct probe_arg){name[0] ? name : NULL, kernel_type_at(btf, parameter->type),
                               locate(probe->hook, *word)};
        *word += words;
    }
    return (struct probe_signature){.args = args, .arg_count = count};
}

/* Of fentry's pointers, the verifier lets only those to a struct, an integer or void be loaded. */
static void read_as_memory_if_odd(struct probe_arg *argument)
{
    struct kernel_type type = kernel_type_strip(argument->type);
    if (!type.id || !btf_is_ptr(btf__type_by_id(type.btf, type.id)))
        return;
    type = kernel_type_strip(kernel_type_at(type.btf, btf__type_by_id(type.btf, type.id)->type));
    const struct btf_type *pointee = btf__type_by_id(type.btf, type.id);
    if (type.id && !btf_is_composite(pointee) && !btf_is_int(pointee))
        argument->location =
            (struct probe_location){AT_FIELD, sizeof(uint64_t) << PROBE_FIELD_SIZE_SHIFT |
                                                  sizeof(uint64_t) * argument->location.index};
}

struct probe_signature prototype_signature(struct arena *arena, const struct probe *probe)
{
    struct kernel_type result = {0};
    if (probe->target.id)
        result = kernel_type_at(probe->target.btf, prototype_of(probe->target)->type);
    /* A large result is written through a hidden first argument, which shifts the others. */
    if (result.id && words_of(result.btf, result.id) > MAX_WORDS_IN_REGISTERS)
        result = (struct kernel_type){0};

    if (probe->hook == HOOK_KRETPROBE)
        return (struct probe_signature){.result = {NULL, result, {AT_WORD, RESULT_REGISTER}}};
    if (!result.btf)
        return bare_registers(arena);
    uint32_t words = 0;
    struct probe_signature signature = typed_arguments(arena, probe, &words);
    /* The verifier lets no program read the result of a void function. */
    if (probe->hook == HOOK_FEXIT)
        signature.result =
            (struct probe_arg){NULL, result, {result.id ? AT_WORD : AT_NOWHERE, words}};
    for (uint32_t i = 0; probe->hook != HOOK_KPROBE && i <= signature.arg_count; i++)
        read_as_memory_if_odd(i < signature.arg_count ? (struct probe_arg *)&signature.args[i]
                                                      : &signature.result);
    return signature;
}
