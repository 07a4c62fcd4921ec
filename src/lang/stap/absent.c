/* Probe points of SystemTap's tapsets that sonde does not have, and what to write instead. */
#include <fnmatch.h>

#include "lang/stap/families.h"

static const struct {
    const char *points, *advice;
} ABSENT[] = {
    {"netfilter.arp*",
     "write netdev.receive or netdev.transmit, and test protocol == htons(0x806)"},
    {"netfilter.bridge*", "bridges have pre_routing and post_routing, once their module is loaded"},
    {"netdev.change_rx_flag", "write netdev.set_promiscuity"},
    {"socket.aio_read*", "Linux replaced it: write socket.read_iter"},
    {"socket.readv*", "Linux replaced it: write socket.read_iter"},
    {"socket.aio_write*", "Linux replaced it: write socket.write_iter"},
    {"socket.writev*", "Linux replaced it: write socket.write_iter"},
    {"ipmib.In[ADNU]*", "write kernel.trace(\"kfree_skb\"), whose $reason says why it was dropped"},
    {"workqueue.create",
     "a queue no longer has a thread: write kernel.function(\"alloc_workqueue\")"},
    {"workqueue.destroy",
     "a queue no longer has a thread: write kernel.function(\"destroy_workqueue\")"},
    {"perf.hw_cache*", "write perf.type(3).config(N), with N as perf_event_open(2) gives it"},
    {"perf.*.counter(*", "sonde has no @perf: leave out .counter, and count the probe's firings"},
    {"perf.*.process*", "leave out .process, and test pid() or execname() in the handler"},
};

void stap_explain_absent(struct script *s, const struct point *point)
{
    const char *text = stap_point_text(s->arena, point);
    for (size_t i = 0; i < COUNT_OF(ABSENT); i++)
        if (fnmatch(ABSENT[i].points, text, 0) == 0)
            error_hint(s->error, "%s", ABSENT[i].advice);
}
