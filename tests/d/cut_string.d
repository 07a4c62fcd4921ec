/* flags: -q -x strsize=6 */
BEGIN
{
    s = "abcd";
    printf("%s\n", strjoin(s, s));
    exit(0);
}
