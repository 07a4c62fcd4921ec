#include "ir/cell.h"

static uint32_t place(struct ir_cell *cell, unsigned wanted, uint32_t bytes)
{
    if (!wanted)
        return 0;
    cell->size += bytes;
    return cell->size - bytes;
}

struct ir_cell ir_cell_of(const struct ir_stats *stats)
{
    struct ir_cell cell = {.size = 8};
    cell.sum = place(&cell, stats->parts & IR_PART_SUM, 8);
    cell.min = place(&cell, stats->parts & IR_PART_MIN, 8);
    cell.max = place(&cell, stats->parts & IR_PART_MAX, 8);
    cell.squares = place(&cell, stats->parts & IR_PART_SQUARES, 16);
    cell.whole_size = cell.size + 8 * ir_bucket_count(stats);
    return cell;
}
