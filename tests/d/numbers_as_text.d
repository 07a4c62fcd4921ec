BEGIN
{
    printf("%d %d %d %d\n", strtoll("0x1f", 16), strtoll("-0X10", 16), strtoll(" \t12"), strtoll("0x1"));
    base = 10;
    printf("%s %s %s\n", lltostr(-255, 10), lltostr(-255, base), lltostr(-255, base + 6));
    printf("%s %s\n", errno_name(2), errno_name(512));
    printf("%s\n", substr("abc", 1, 9223372036854775807));
    exit(0);
}
