/* An array takes its type from a later clause than the first that reads it. */
BEGIN
/names[1] == NULL && !pending["disk"]/
{
    found = 1;
}

BEGIN
/found/
{
    printf("absent\n");
}

BEGIN
{
    names[1] = "one";
    pending["disk"]++;
    printf("%s %d\n", names[1], pending["disk"]);
    exit(0);
}
