/* Where variables are: DWARF's expressions, reduced to a struct location where that can be done. */
#include <dwarf.h>

#include "sym/dwarf.h"

#ifdef __x86_64__
enum {
    RESULT_TAKES_A_REGISTER = true /* the address for one that is returned in memory */
};
#else
enum {
    RESULT_TAKES_A_REGISTER = false
};
#endif

enum {
    FLOAT_ARGUMENTS = 8,
    LARGEST_IN_REGISTERS = 16,
};

static const struct location NOWHERE;

struct place {
    struct source_info *info;
    Dwarf_Die *function; /* whose frame it is */
    uint64_t address;
    bool is_entry; /* the frame has not been made yet */
    int depth;
    Dwarf_Attribute *attribute; /* that has the expression */
};

/* The calling convention, followed from parameter to parameter. */
struct convention {
    int integers, floats, stack;
    bool is_lost;
};

static struct location evaluate(struct place p, const Dwarf_Op *ops, size_t count);

static struct location in_register(Dwarf_Word number, Dwarf_Word offset)
{
    uint8_t word = register_of_dwarf(number);
    return word == NO_REGISTER ? NOWHERE : location_at(LOCATION_VALUE, word, (int64_t)offset);
}

static struct location constant(Dwarf_Word value)
{
    return location_at(LOCATION_VALUE, NO_REGISTER, (int64_t)value);
}

/* The number that an expression leaves, whether it means a value or an address. */
static struct location as_number(struct location location)
{
    location.form = location.form ? LOCATION_VALUE : LOCATION_UNKNOWN;
    return location;
}

static struct location frame_address(struct place p)
{
    Dwarf_Frame *frame;
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_cfi_addrframe(p.info->frames, p.address, &frame) < 0 &&
        dwarf_cfi_addrframe(dwarf_getcfi(p.info->dwarf), p.address, &frame) < 0)
        return NOWHERE;
    struct location found =
        dwarf_frame_cfa(frame, &ops, &count) == 0 ? evaluate(p, ops, count) : NOWHERE;
    free(frame);
    return as_number(found);
}

static struct location attribute_at(struct place p, Dwarf_Die *die, int name)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *ops;
    size_t count;
    p.attribute = dwarf_attr(die, name, &attribute);
    return dwarf_getlocation_addr(p.attribute, p.address, &ops, &count, 1) == 1
               ? evaluate(p, ops, count)
               : NOWHERE;
}

/* Wherever the file is loaded, it is as far from the probe as it was. */
static struct location linked_address(struct place p, const Dwarf_Op *op)
{
    Dwarf_Attribute entry;
    Dwarf_Addr address = op->number;
    if (op->atom == DW_OP_addrx && (dwarf_getlocation_attr(p.attribute, op, &entry) < 0 ||
                                    dwarf_formaddr(&entry, &address) < 0))
        return NOWHERE;
    return location_at(LOCATION_VALUE, REGISTER_PC, (int64_t)(address - p.address));
}

/* What the first operation of an expression pushes. */
static struct location first_operand(struct place p, const Dwarf_Op *op)
{
    if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
        return in_register(op->atom - DW_OP_breg0, op->number);
    if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
        return constant(op->atom - DW_OP_lit0);
    if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
        return constant(op->number);
    if (op->atom == DW_OP_bregx)
        return in_register(op->number, op->number2);
    if (op->atom == DW_OP_addr || op->atom == DW_OP_addrx)
        return linked_address(p, op);
    if (op->atom == DW_OP_call_frame_cfa)
        return frame_address(p);
    if (op->atom != DW_OP_fbreg)
        return NOWHERE;
    struct location base = as_number(attribute_at(p, p.function, DW_AT_frame_base));
    base.offset += (int64_t)op->number;
    return base;
}

static struct location evaluate(struct place p, const Dwarf_Op *ops, size_t count)
{
    if (!count || ++p.depth > 3)
        return NOWHERE;
    if (count == 1 && ops->atom >= DW_OP_reg0 && ops->atom <= DW_OP_reg31)
        return in_register(ops->atom - DW_OP_reg0, 0);
    struct location location = first_operand(p, ops);
    size_t next = 1;
    for (; next < count && ops[next].atom == DW_OP_plus_uconst; next++)
        location.offset += (int64_t)ops[next].number;
    if (next + 1 == count && ops[next].atom == DW_OP_stack_value)
        return location;
    bool is_loaded = next + 2 == count && ops[next].atom == DW_OP_deref &&
                     ops[next + 1].atom == DW_OP_stack_value;
    location.form = location.form ? LOCATION_MEMORY : LOCATION_UNKNOWN;
    return next == count || is_loaded ? location : NOWHERE;
}

static Dwarf_Word size_of(Dwarf_Die *type)
{
    Dwarf_Word size = 0;
    dwarf_aggregate_size(type, &size);
    return size;
}

static bool is_float(Dwarf_Die *type)
{
    Dwarf_Attribute attribute;
    Dwarf_Word encoding = 0;
    dwarf_formudata(dwarf_attr(type, DW_AT_encoding, &attribute), &encoding);
    return encoding == DW_ATE_float || encoding == DW_ATE_complex_float;
}

static struct convention start_convention(Dwarf_Die *function)
{
    Dwarf_Die result, unit;
    struct convention c = {.stack = PUSHED_BY_CALL};
    if (!RESULT_TAKES_A_REGISTER || !source_bare_type(function, &result) ||
        !source_is_aggregate(&result))
        return c;
    /* In C++ a small class is returned in memory too, if it cannot be copied by its bytes. */
    int language = dwarf_srclang(dwarf_diecu(function, &unit, NULL, NULL));
    c.integers = size_of(&result) > LARGEST_IN_REGISTERS;
    c.is_lost = !c.integers && language != DW_LANG_C89 && language != DW_LANG_C99 &&
                language != DW_LANG_C11;
    return c;
}

/* How a struct is passed depends on its members, so nothing is known from the first one on. */
static struct location next_parameter(struct convention *c, Dwarf_Die *parameter)
{
    Dwarf_Die type;
    c->is_lost |= !source_bare_type(parameter, &type) || source_is_aggregate(&type) ||
                  size_of(&type) > sizeof(uint64_t);
    if (c->is_lost || (is_float(&type) && c->floats++ < FLOAT_ARGUMENTS))
        return NOWHERE;
    if (!is_float(&type) && c->integers < REGISTER_ARGUMENTS)
        return location_of_arguments(false)[c->integers++];
    c->stack += sizeof(uint64_t);
    return location_at(LOCATION_MEMORY, REGISTER_SP, c->stack - (int)sizeof(uint64_t));
}

/* One expression for the whole function holds only once its prologue has run. */
static bool awaits_prologue(Dwarf_Die *variable, struct location location, bool is_parameter)
{
    Dwarf_Attribute attribute;
    Dwarf_Block block;
    if (dwarf_formblock(dwarf_attr(variable, DW_AT_location, &attribute), &block) < 0 ||
        location.base == REGISTER_PC || location.base == NO_REGISTER)
        return false;
    if (!is_parameter)
        return true;
    if (location.form == LOCATION_MEMORY)
        return location.base != REGISTER_SP || location.offset < PUSHED_BY_CALL;
    for (int i = 0; i < REGISTER_ARGUMENTS; i++)
        if (location.base == location_of_arguments(false)[i].base)
            return false;
    return true;
}

static struct source_variable locate(struct place p, Dwarf_Die *die, struct convention *convention)
{
    struct source_variable variable = {dwarf_diename(die), *die,
                                       attribute_at(p, die, DW_AT_location),
                                       .is_parameter = dwarf_tag(die) == DW_TAG_formal_parameter};
    struct location *location = &variable.location;
    struct location passed = variable.is_parameter ? next_parameter(convention, die) : NOWHERE;
    Dwarf_Attribute attribute;
    Dwarf_Sword value;
    Dwarf_Die type;
    if (p.is_entry && location->form && awaits_prologue(die, *location, variable.is_parameter))
        *location = passed;
    if (dwarf_formsdata(dwarf_attr_integrate(die, DW_AT_const_value, &attribute), &value) == 0) {
        /* Only DW_FORM_sdata has a sign; libdw would extend the others too. */
        if (attribute.form != DW_FORM_sdata && attribute.form != DW_FORM_implicit_const)
            dwarf_formudata(&attribute, (Dwarf_Word *)&value);
        *location = constant(value);
    }
    if (location->form == LOCATION_MEMORY && source_bare_type(die, &type)) {
        variable.is_address = source_is_aggregate(&type);
        if (variable.is_address)
            location->form = LOCATION_VALUE;
        else if (size_of(&type) && size_of(&type) < location->size)
            location->size = size_of(&type);
    }
    return variable;
}

static void add_variables(struct place p, Dwarf_Die *scope, int tag, variable_list *variables)
{
    struct convention convention = start_convention(p.function);
    Dwarf_Die die;
    for (int last = dwarf_child(scope, &die); !last; last = dwarf_siblingof(&die, &die)) {
        if (dwarf_tag(&die) != tag || dwarf_hasattr(&die, DW_AT_declaration))
            continue;
        struct source_variable variable = locate(p, &die, &convention);
        if (variable.name)
            vec_push(&p.info->arena, variables, variable);
    }
}

void source_variables(struct source_info *info, Dwarf_Die *scope, uint64_t address,
                      variable_list *variables)
{
    Dwarf_Die *scopes = NULL;
    bool is_outermost = dwarf_tag(scope) == DW_TAG_subprogram; /* which saves a search */
    int count = is_outermost ? 1 : dwarf_getscopes_die(scope, &scopes), owner = 0;
    Dwarf_Die *chain = is_outermost ? scope : scopes;
    while (owner < count && dwarf_tag(&chain[owner]) == DW_TAG_lexical_block)
        owner++;
    int frame = owner;
    while (frame < count && dwarf_tag(&chain[frame]) != DW_TAG_subprogram)
        frame++;
    if (frame < count) {
        struct place p = {info, &chain[frame], address,
                          .is_entry = frame == owner && source_function_at(info, address)};
        add_variables(p, &chain[owner], DW_TAG_formal_parameter, variables);
        for (int i = 0; i <= owner; i++)
            add_variables(p, &chain[i], DW_TAG_variable, variables);
    }
    free(scopes);
}

bool source_global(struct source_info *info, const char *name, const char *file_pattern,
                   Dwarf_Die *scope, Dwarf_Die *die, uint64_t *address)
{
    bool found = false;
    for (struct source_name *each = dict_get(&info->globals, name); each; each = each->next) {
        Dwarf_Die unit;
        const char *file = dwarf_diename(dwarf_diecu(&each->die, &unit, NULL, NULL));
        bool is_near = scope && scope->cu == each->die.cu;
        struct location location = attribute_at((struct place){.info = info, .function = &unit},
                                                &each->die, DW_AT_location);
        if (location.form != LOCATION_MEMORY || location.base != REGISTER_PC ||
            (file_pattern ? !file || !source_file_matches(file_pattern, file)
                          : !is_near && !dwarf_hasattr_integrate(&each->die, DW_AT_external)))
            continue;
        *die = each->die;
        *address = location.offset;
        found = true;
        if (is_near)
            break;
    }
    return found;
}
