/* An int constant does not keep a variable, or a key, at 32 bits; a declaration does. */
int declared;

BEGIN
{
    self->total[1] = 0;
    copy = self->total[1];
    declared = 0;
    @[0] = count();
}

BEGIN
{
    this->big = 5000000000;
    self->total[1] += this->big;
    declared = this->big;
    @[this->big] = count();
    copy = self->total[1];
    printf("%d %d %d\n", self->total[1], copy, declared);
    exit(0);
}
