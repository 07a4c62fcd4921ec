BEGIN
{
    @a[1] = sum(1); @a[-1] = sum(2);
    @b[(1L << 32) + 1] = sum(3);
    @c[-1] = sum(4); @d[0xffffffffu] = sum(5);
    printa("%d %@d %@d\n", @a, @b);
    printa("%d %@d %@d\n", @c, @d);
    exit(0);
}
