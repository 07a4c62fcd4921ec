/* As in C, an assignment gives what the field then holds. */
struct { int low : 3; unsigned high : 4; } bits;

BEGIN
{
    printf("%d %d\n", bits.low = 7, bits.high = 31);
    printf("%d %d\n", bits.low -= 4, ++bits.high);
    bits.high = 15;
    printf("%d %d\n", bits.high++, bits.high);
    exit(0);
}
