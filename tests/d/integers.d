/* C's widths and signs, with operands that are only known when the clause runs. */
char c;
unsigned char uc;
short s;
unsigned int u;
long l;

BEGIN
{
    a = -7;
    b = 2;
    printf("%d %d %d %d\n", a / b, a % b, -a / -b, -a % -b);
    u = a;
    l = u;
    printf("%d %d %d %d\n", u, l, u / b, a < u);
    c = 200;
    uc = -1;
    s = 70000;
    printf("%d %d %d %d\n", c, uc, s, (int)(c + s));
    printf("%d %d %x %d\n", a >> 1, u >> 28, ~b, b << 40);
    printf("%d %d %d\n", a && b, a ^^ b, !a || b == 3);
    printf("%d %d %d\n", 60 * 1000000000, 010 + 0x10, 'a');
    printf("%d %d %d\n", sizeof(int), sizeof(l), sizeof("abc"));
    c = 127;
    printf("%d %d\n", (int)(c + c), (int)(char)(c + c));
    c++;
    b += 5;
    printf("%d %d %d %d\n", c, b--, --b, b *= 3);
    exit(0);
}
