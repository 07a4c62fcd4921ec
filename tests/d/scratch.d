struct point {
    int x, y;
    char name[4];
};

BEGIN
{
    this->point = (struct point *)alloca(sizeof(struct point));
    this->point->y = -2;
    bcopy("abc", this->point->name, 2);
    printf("%d %d %s\n", this->point->x, ((int *)this->point)[1], stringof(this->point->name));
    print(this->point);
    exit(0);
}
