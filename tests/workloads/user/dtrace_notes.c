/*
 * Has its USDT probe in the notes that Oracle DTrace's toolchain makes. It asks whether shop:sold
 * is enabled, says the answer, and fires the probe with 7 and "pears" either way.
 */
#include <stdio.h>

#define SITE(type, count, operands)                                                          \
    "0: nop\n.pushsection .note.usdt, \"\", \"note\"\n.balign 4\n.4byte 5, 2f - 1f, " type   \
    "\n.asciz \"usdt\"\n.balign 4\n1: .8byte 0b, 0\n.asciz \"shop\", \"sold\"\n.byte " count \
    "\n.asciz \"" operands "\"\n2: .balign 4\n.popsection"

int main(void)
{
    int is_enabled = 0;
    __asm__ volatile(SITE("2", "1", "8@%0") : : "r"(&is_enabled) : "memory");
    printf("enabled %d\n", is_enabled);
    fflush(stdout);
    __asm__ volatile(SITE("1", "2", "-8@%0 8@%1") : : "r"(7L), "r"("pears"));
    return 0;
}
