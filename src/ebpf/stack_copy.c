/* The routines that send the host a stack whose table is not loaded yet (see unwinder.h). */
#include "ebpf/routine.h"

enum {
    MAX_SLOTS = 16384, /* mappings, and the gaps between them */
    MAX_RETURNS = 64,
    MAX_PAGES = 32,
    RED_ZONE = 128, /* a leaf function may keep registers this far below the stack pointer */
};

/* Ends the loop if there is no room. */
static void send_part(struct routine *r, int kind, int64_t size)
{
    struct lir *l = r->l;
    lir_label sent = lir_if(l, send_news(r, kind, imm(size)), IR_NE, imm(0));
    SET(r, news_lost, imm(1));
    lir_return(l, imm(1));
    lir_place(l, sent);
}

void build_send_code(struct routine *r)
{
    struct lir *l = r->l;
    enter_repeated(r);
    struct operand found = lir_call(l, RUNTIME_FIND_MAPPING, GET(r, self), GET(r, cursor), imm(1));
    lir_label other = lir_if(l, found, IR_NE, imm(0));
    SET(r, news.start, GET(r, present.range.start));
    SET(r, news.end, GET(r, present.range.end));
    SET(r, news.value, GET(r, present.range.place));
    send_part(r, NEWS_CODE, 0);
    lir_place(l, other);
    SET(r, cursor, lir_add(l, GET(r, last_in_slot), 1));
    lir_return_if(l, GET(r, cursor), IR_EQ, imm(0), imm(1));
}

void build_send_return(struct routine *r)
{
    struct lir *l = r->l;
    const struct memory_facts *facts = &r->facts->memory;
    enter_repeated(r);
    lir_return_if(l, GET(r, cursor), IR_EQ, imm(0), imm(1));
    SET(r, news.start, runtime_read(l, GET(r, cursor), facts->return_slot, 8));
    SET(r, news.value, runtime_read(l, GET(r, cursor), facts->return_address, 8));
    send_part(r, NEWS_RETURN, 0);
    SET(r, cursor, runtime_read(l, GET(r, cursor), facts->return_next, 8));
}

/* A page that cannot be read may be a buffer that has never been touched, so the loop goes on. */
void build_send_page(struct routine *r)
{
    struct lir *l = r->l;
    enter_repeated(r);
    SET(r, news.start, GET(r, cursor));
    lir_return_if(l, GET(r, cursor), IR_UGT, GET(r, last_in_slot), imm(1));
    lir_increase(l, STATE(r, cursor), imm(NEWS_PAGE_SIZE));
    struct operand status = lir_helper(l, probe_read_user, lir_pointer(l, STATE(r, news.page)),
                                       imm(NEWS_PAGE_SIZE), GET(r, news.start));
    lir_branch(l, status, IR_NE, imm(0), r->fail);
    send_part(r, NEWS_PAGE, NEWS_PAGE_SIZE);
}

void send_copy(struct routine *r)
{
    struct lir *l = r->l;
    lir_label lost = lir_label_new(l);
    SET(r, news_lost, imm(1));
    struct operand used =
        lir_helper(l, ringbuf_query, lir_map(l, MAP_NEWS), imm(BPF_RB_AVAIL_DATA));
    lir_branch(l, used, IR_UGT, imm(NEWS_SIZE - NEWS_ROOM_FOR_FILES), lost);
    SET(r, news_lost, imm(0));
    SET(r, cursor, imm(1));
    repeat(r, RUNTIME_SEND_CODE, MAX_SLOTS);
    SET(r, cursor, first_probed_return(r));
    repeat(r, RUNTIME_SEND_RETURN, MAX_RETURNS);
    lir_branch(l, GET(r, news_lost), IR_NE, imm(0), lost);

    /* This finds no code, but where the stack ends. */
    lir_call(l, RUNTIME_FIND_MAPPING, GET(r, self), GET(r, at.registers[UNWIND_SP]), imm(1));
    struct operand lowest = lir_add(l, GET(r, at.registers[UNWIND_SP]), -RED_ZONE);
    SET(r, cursor, lir_alu(l, lowest, BPF_AND, imm(-NEWS_PAGE_SIZE)));
    repeat(r, RUNTIME_SEND_PAGE, MAX_PAGES);
    lir_branch(l, GET(r, news_lost), IR_NE, imm(0), lost);

    SET(r, news.value, process_id(r));
    struct operand size = imm(sizeof(struct unwind_position));
    lir_helper(l, probe_read_kernel, lir_pointer(l, STATE(r, news.position)), size,
               lir_pointer(l, STATE(r, at)));
    SET(r, news_lost, send_news(r, NEWS_POSITION, size));
    lir_place(l, lost);
}
