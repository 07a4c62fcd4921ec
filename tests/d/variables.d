BEGIN
{
    global = "g";
    self->thread = 2;
    this->clause = 3;
    table["a", 1] = 4;
    self->table["b"] = "five";
}

BEGIN
/this->clause == 3 && seen++ == 0/
{
    printf("%s %d %d %d %d\n", global, self->thread, this->clause, table["a", 1], table["a", 2]);
    printf("%s %d\n", self->table["b"], self->table["c"] == NULL);
    self->table["b"] = "";
    printf("%d %d\n", self->table["b"] == "", self->table["b"] == NULL);
    self->table["b"] = NULL;
    printf("%d\n", self->table["b"] == NULL);
}

BEGIN
/0/
{
    printf("not reached\n");
}

BEGIN
{
    if (seen == 2)
        printf("two\n");
    else if (seen == 1) {
        printf("one\n");
        if (self->thread < 0)
            printf("negative\n");
    } else
        printf("none\n");
    exit(0);
}
