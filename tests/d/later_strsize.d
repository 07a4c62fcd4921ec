struct pair { string name; int value; };
struct pair pairs[2];
string names[2];
#pragma D option strsize=512

inline int three(void) = 3;

BEGIN
{
    names[0] = "a"; names[1] = "b";
    pairs[1].name = "c"; pairs[1].value = three();
    printf("%s %s %s %d %d\n", names[0], names[1], pairs[1].name, pairs[1].value, sizeof(pairs));
    exit(0);
}
