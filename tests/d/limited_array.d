/* flags: -q -x aggsize=48 */
BEGIN
{
    @[1l] = count(); @[2l] = count(); @[3l] = count(); @[1l] = count();
    exit(0);
}
