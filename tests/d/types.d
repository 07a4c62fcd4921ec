typedef enum { RED, GREEN = 5, BLUE } colour_t;

typedef struct shape {
    char tag;
    colour_t colour;
    union {
        uint32_t word;
        uint8_t bytes[4];
    };
    int low : 3;
    unsigned high : 9;
    string name;
} shape_t;

shape_t shape, shapes[int];
self shape_t mine;
int grid[2][3];

BEGIN
{
    shape.colour = BLUE;
    shape.word = 0x01020304;
    shape.low = 7;
    shape.high = 300;
    shape.name = "square";
    shapes[9] = shape;
    shapes[9].bytes[0]++;
    self->mine = shapes[9];
    printf("%d %x %d %d %s\n", self->mine.colour, self->mine.word, self->mine.low, self->mine.high,
           self->mine.name);
    printf("%d %d\n", offsetof(shape_t, word), sizeof(shape_t));
    i = 1;
    grid[i][2] = 8;
    p = &grid[1][0];
    p[1] = 7;
    printf("%d %d %d\n", grid[1][1], *(p + 2), &grid[1][2] - p);
    exit(0);
}
