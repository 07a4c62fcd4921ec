/* BEGIN has no stack, and an address that is in no module is shown as it is. */
BEGIN
{
    printf("%d %d %d %d [%k]\n", stackdepth, ustackdepth, caller, ucaller, stack());
    printf("%a %A %a %A\n", 5, 6, func(7), umod(8));
    @[ufunc(9), ustack()] = count();
    exit(0);
}
