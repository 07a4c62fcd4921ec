/*
 * DWARF's types, copied into BTF as they are asked for. BTF numbers types in the order in which
 * they are added, so a type gets its id when it joins a queue, and is written when its turn comes.
 */
#include <bpf/btf.h>
#include <dwarf.h>

#include "sym/dwarf.h"

enum {
    AS_POINTER = -1
};

struct pending_type {
    Dwarf_Die die;
    int variant; /* AS_POINTER, or for an array how many of its dimensions have been passed */
};

static bool type_attribute(Dwarf_Die *typed, Dwarf_Die *type)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(typed, DW_AT_type, &attribute), type);
}

bool source_bare_type(Dwarf_Die *typed, Dwarf_Die *type)
{
    return type_attribute(typed, type) && dwarf_peel_type(type, type) == 0;
}

static bool is_composite(Dwarf_Die *type)
{
    int tag = dwarf_tag(type);
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

bool source_is_aggregate(Dwarf_Die *type)
{
    return is_composite(type) || dwarf_tag(type) == DW_TAG_array_type;
}

static Dwarf_Word number_in(Dwarf_Die *die, int name, Dwarf_Word otherwise)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number : otherwise;
}

static Dwarf_Die *find_named(struct source_info *info, const char *name, bool composite)
{
    struct source_name *found = name ? dict_get(&info->types, name) : NULL;
    while (found && composite && !is_composite(&found->die))
        found = found->next;
    return found ? &found->die : NULL;
}

static int id_of(struct source_info *info, Dwarf_Die *die, int variant)
{
    /* A struct that this unit only declares may be defined in another. */
    Dwarf_Die *whole =
        dwarf_hasattr(die, DW_AT_declaration) ? find_named(info, dwarf_diename(die), true) : NULL;
    die = whole ? whole : die;
    intptr_t key[] = {(intptr_t)die->addr, variant};
    int **id = (int **)dict_place(&info->arena, &info->type_ids, key, sizeof(key));
    if (!*id) {
        vec_push(&info->arena, &info->pending, (struct pending_type){*die, variant});
        *id = arena_copy(&info->arena, &(int){(int)info->pending.count}, sizeof(int));
    }
    return **id;
}

static int id_under(struct source_info *info, Dwarf_Die *typed)
{
    Dwarf_Die type;
    return type_attribute(typed, &type) ? id_of(info, &type, 0) : 0;
}

/* A floating-point number is its bits. */
static void add_number(struct source_info *info, Dwarf_Die *die)
{
    Dwarf_Die base;
    bool is_enum = dwarf_tag(die) == DW_TAG_enumeration_type && source_bare_type(die, &base);
    Dwarf_Word encoding = number_in(is_enum ? &base : die, DW_AT_encoding, DW_ATE_signed);
    const char *name = dwarf_diename(die);
    btf__add_int(info->btf, name ? name : "enum", dwarf_bytesize(die),
                 encoding == DW_ATE_signed || encoding == DW_ATE_signed_char ? BTF_INT_SIGNED : 0);
}

static Dwarf_Word bit_offset_of(Dwarf_Die *member)
{
    Dwarf_Word offset = 8 * number_in(member, DW_AT_data_member_location, 0);
    /* Before DWARF 4 a bit-field was placed from the top of its unit. */
    if (dwarf_hasattr(member, DW_AT_bit_offset))
        offset += 8L * dwarf_bytesize(member) - dwarf_bitoffset(member) - dwarf_bitsize(member);
    return number_in(member, DW_AT_data_bit_offset, offset);
}

/* A base class becomes a member with no name. */
static void add_composite(struct source_info *info, Dwarf_Die *die)
{
    (dwarf_tag(die) == DW_TAG_union_type ? btf__add_union : btf__add_struct)(
        info->btf, dwarf_diename(die), number_in(die, DW_AT_byte_size, 0));
    Dwarf_Die member;
    for (int last = dwarf_child(die, &member); !last; last = dwarf_siblingof(&member, &member)) {
        bool is_stored = dwarf_tag(&member) == DW_TAG_member
                             ? !dwarf_hasattr(&member, DW_AT_declaration)
                             : dwarf_tag(&member) == DW_TAG_inheritance &&
                                   !dwarf_hasattr(&member, DW_AT_virtuality);
        if (is_stored)
            btf__add_field(info->btf, dwarf_diename(&member), id_under(info, &member),
                           bit_offset_of(&member), number_in(&member, DW_AT_bit_size, 0));
    }
}

/* The type of the elements after so many dimensions. `length` gets that of the last of those. */
static int element_of(struct source_info *info, Dwarf_Die *array, int dimensions, uint32_t *length)
{
    Dwarf_Die range;
    int last = dwarf_child(array, &range);
    for (int i = 0; i < dimensions && !last; i++, last = dwarf_siblingof(&range, &range))
        *length = number_in(&range, DW_AT_count, number_in(&range, DW_AT_upper_bound, -1) + 1);
    return last ? id_under(info, array) : id_of(info, array, dimensions);
}

static void add_type(struct source_info *info, Dwarf_Die *die, int variant)
{
    int tag = dwarf_tag(die);
    uint32_t length = 0;
    if (variant == AS_POINTER) {
        btf__add_ptr(info->btf, tag == DW_TAG_array_type ? element_of(info, die, 1, &length)
                                                         : id_of(info, die, 0));
    } else if (tag == DW_TAG_array_type) {
        int element = element_of(info, die, variant + 1, &length);
        btf__add_array(info->btf, element, element, length);
    } else if (is_composite(die)) {
        add_composite(info, die);
    } else if (tag == DW_TAG_base_type || tag == DW_TAG_enumeration_type) {
        add_number(info, die);
    } else if (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
               tag == DW_TAG_rvalue_reference_type) {
        btf__add_ptr(info->btf, id_under(info, die));
    } else if (tag == DW_TAG_typedef) {
        btf__add_typedef(info->btf, dwarf_diename(die), id_under(info, die));
    } else if (tag == DW_TAG_subroutine_type) {
        btf__add_func_proto(info->btf, id_under(info, die));
    } else {
        (tag == DW_TAG_const_type      ? btf__add_const
         : tag == DW_TAG_restrict_type ? btf__add_restrict
                                       : btf__add_volatile)(info->btf, id_under(info, die));
    }
}

static uint32_t finish(struct source_info *info, int id)
{
    for (uint32_t next; (next = btf__type_cnt(info->btf)) <= info->pending.count;) {
        struct pending_type type = info->pending.items[next - 1];
        add_type(info, &type.die, type.variant);
        /* One that BTF cannot express must still take its id. */
        if (btf__type_cnt(info->btf) == next && btf__add_const(info->btf, 0) < 0)
            return 0;
    }
    return id;
}

uint32_t source_type_of(struct source_info *info, Dwarf_Die *typed, bool as_pointer)
{
    Dwarf_Die type;
    return finish(info, as_pointer && source_bare_type(typed, &type)
                            ? id_of(info, &type, AS_POINTER)
                            : id_under(info, typed));
}

/* Two units may each have a type of their own under one name. */
static bool find_in_unit(Dwarf_Die *scope, Dwarf_Die *like, Dwarf_Die *found)
{
    Dwarf_Die unit;
    if (!scope || !scope->addr || !dwarf_diecu(scope, &unit, NULL, NULL))
        return false;
    for (int last = dwarf_child(&unit, found); !last; last = dwarf_siblingof(found, found))
        if (dwarf_tag(found) == dwarf_tag(like) && !dwarf_hasattr(found, DW_AT_declaration) &&
            dwarf_diename(found) && strcmp(dwarf_diename(found), dwarf_diename(like)) == 0)
            return true;
    return false;
}

uint32_t source_type_named(struct source_info *info, const char *name, Dwarf_Die *scope)
{
    const char *space = strchr(name, ' ');
    Dwarf_Die near, *die = find_named(info, name, false);
    if (!die && space)
        die = find_named(info, space + 1, true);
    return die ? finish(info, id_of(info, find_in_unit(scope, die, &near) ? &near : die, 0)) : 0;
}
