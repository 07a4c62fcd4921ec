/* The bodies of the routines IR_DOTTED, IR_GROUPS and IR_WHOLE_GROUPS. */
#pragma once

#include "ir/build.h"

enum {
    LONGEST_IPV4 = sizeof("255.255.255.255") - 1,
    LONGEST_IPV6 = sizeof("ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff") - 1,
};

void build_dotted(struct ir_builder *b);
void build_groups(struct ir_builder *b);
void build_whole_groups(struct ir_builder *b);
