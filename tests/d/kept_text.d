/* A string that is cast to a pointer and kept is still there in a later clause. */
BEGIN
{
    names[1] = (char *)strjoin("one", "two");
    self->name = (char *)"three";
}

BEGIN
/names[1] && !names[2]/
{
    self->name[0] = 'T';
    printf("%s %c %s\n", stringof(names[1] + 3), *names[1], stringof(self->name));
    self->name++;
    this->copy = (char *)"four";
    *(this->copy + 1) = 'O';
    printf("%s %s\n", stringof(self->name), stringof(this->copy));
    names[1] = 0;
    printf("%d\n", names[1] == NULL);
    exit(0);
}
