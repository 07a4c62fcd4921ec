/* What the files that match built-in probe points share. */
#pragma once

#include "lang/stap/script.h"

/* A point that fits a family's shape. The wildcards in the shape's own words are filled in. */
struct request {
    struct script *script;
    const struct family *family;
    struct point point;
    match_list *matches;
};

/* NULL if the point has none. */
struct component *stap_component_named(const struct request *r, const char *name);
/* Adds a match under the name that the point has now. */
struct site *stap_add_site(struct request *r, const struct probe *probe);

/* process.c */
int stap_match_process(struct request *r);
void stap_explain_process(struct request *r);
/* process(...).begin and its kin: the library's points, for one program or process. */
int stap_match_lifetime(struct request *r);

/* procfs.c */
int stap_match_procfs(struct request *r);

/* counters.c. Without `matches`, they say in a hint why nothing matches. */
int stap_match_numbered_counter(struct request *r);
int stap_match_named_counter(struct request *r);
int stap_match_watchpoint(struct request *r);

/* absent.c */
void stap_explain_absent(struct script *s, const struct point *point);
