BEGIN
{
    @a["x", 1] = sum(300); @a["y", 2] = sum(100); @a["z", 3] = sum(200);
    @b["x", 1] = sum(1); @b["w", 4] = sum(2);
    printa("%s %d %@d %@d\n", @a, @b);
    setopt("aggsortpos", "1");
    setopt("aggsortrev");
    printa("by b, falling: %s %d %@d %@d\n", @a, @b);
    setopt("aggsortrev", "off");
    setopt("aggsortkey");
    printa("by key: %s %@d\n", @a);
    setopt("aggsortkey", "off");
    normalize(@a, 100);
    trunc(@a, 2);
    printa("two greatest, in hundreds: %s %@d\n", @a);
    denormalize(@a);
    trunc(@a, -1);
    printa("the lesser: %s %@d\n", @a);
    clear(@b);
    printa("cleared: %s %@d\n", @b);
    trunc(@b);
    printa("emptied: %s\n", @b);
    exit(0);
}
