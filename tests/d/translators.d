struct view {
    int twice;
    string sign;
};

translator struct view < int n > {
    twice = n + n;
    sign = n < 0 ? "minus" : "plus";
};

inline int VERBOSE = 1;
inline int area[int w, int h] = w * h;
inline struct view *view[int n] = xlate <struct view *> (n);

BEGIN
{
    VERBOSE ? printf("%d\n", area[3, 4]) : 1;
    calls = 1;
    printf("%d, evaluated once: %d\n", view[calls++]->twice, calls);
    whole = xlate <struct view> (-4);
    printf("%d %s\n", whole.twice, whole.sign);
    exit(0);
}
