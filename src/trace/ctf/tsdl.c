/* The metadata of CTF 1.8, in the language of section 7 and appendix C of its specification. */
#include "trace/ctf/model.h"
#include "trace/ctf/tsdl_lexer.h"

/* Types by name: "uint8_t", "unsigned long", "struct header". */
struct names {
    struct dict types;
    struct names *outer;
};

struct parser {
    struct tsdl_lexer lexer;
    struct ctf_metadata *metadata;
    struct arena *arena;
    struct names *names;
    int depth;
};

/* The right side of `name = value;` or `name := type;`. */
struct setting {
    const char *name, *text;
    uint64_t number;
    struct ctf_type *type;
};

typedef VEC(struct setting) settings;

static struct ctf_type *parse_type(struct parser *p);

static bool more(struct parser *p, const char *closer)
{
    if (p->lexer.token.kind != TSDL_END)
        return !tsdl_accept(&p->lexer, closer);
    tsdl_expect(&p->lexer, closer);
    return false;
}

static bool at_word(const struct parser *p)
{
    return p->lexer.token.kind == TSDL_WORD;
}

static const char *word(struct parser *p)
{
    if (!at_word(p))
        tsdl_fail(&p->lexer, "the trace's metadata should have a name here");
    return tsdl_next(&p->lexer).text;
}

/* Words with a separator between them: a dot, which the text has too, or a space. */
static const char *words(struct parser *p, char separator)
{
    struct strbuf text = {0};
    strbuf_puts(&text, word(p));
    while (separator == '.' ? tsdl_accept(&p->lexer, ".") : at_word(p))
        strbuf_printf(&text, "%c%s", separator, word(p));
    const char *result = arena_strdup(p->arena, strbuf_text(&text));
    strbuf_free(&text);
    return result;
}

static uint64_t number(struct parser *p)
{
    bool negative = tsdl_accept(&p->lexer, "-");
    tsdl_accept(&p->lexer, "+");
    if (p->lexer.token.kind != TSDL_NUMBER)
        tsdl_fail(&p->lexer, "the trace's metadata should have a number here");
    uint64_t value = tsdl_next(&p->lexer).number;
    return negative ? -value : value;
}

static struct ctf_type *find_type(const struct parser *p, const char *name)
{
    struct ctf_type *type = NULL;
    for (const struct names *names = p->names; names && !type; names = names->outer)
        type = dict_get(&names->types, name);
    return type;
}

static struct ctf_type *named_type(struct parser *p, const char *name)
{
    struct ctf_type *type = find_type(p, name);
    if (!type)
        tsdl_fail(&p->lexer, "the trace's metadata has no type %s before this", name);
    return type ? type : ctf_type_new(p->arena, CTF_STRUCT);
}

static struct ctf_path parse_path(struct parser *p, const char *text)
{
    static const char *const SCOPES[SCOPE_COUNT] = {
        "trace.packet.header.",  "stream.packet.context.", "stream.event.header.",
        "stream.event.context.", "event.context.",         "event.fields.",
    };
    struct ctf_path path = {.scope = 0};
    while (path.scope < SCOPE_COUNT &&
           strncmp(text, SCOPES[path.scope], strlen(SCOPES[path.scope])) != 0)
        path.scope++;
    char *rest =
        arena_strdup(p->arena, text + (path.scope < SCOPE_COUNT ? strlen(SCOPES[path.scope]) : 0));
    for (char *name; (name = strsep(&rest, "."));)
        vec_push(p->arena, &path.names, name);
    return path;
}

/* The brackets after a name, of which the first is the outermost array. */
static struct ctf_type *parse_dimensions(struct parser *p, struct ctf_type *element)
{
    struct ctf_type *type = element;
    for (struct ctf_type **inner = &type; tsdl_accept(&p->lexer, "["); inner = &(*inner)->element) {
        struct ctf_type *array = *inner = ctf_type_new(p->arena, CTF_ARRAY);
        const char *path = at_word(p) ? words(p, '.') : NULL;
        const char *constant = path && strncmp(path, "env.", 4) == 0
                                   ? dict_get(&p->metadata->environment, path + 4)
                                   : NULL;
        if (path && !constant)
            array->path = parse_path(p, path);
        else
            array->length = constant ? strtoull(constant, NULL, 10) : number(p);
        array->element = element;
        tsdl_expect(&p->lexer, "]");
    }
    return type;
}

/* Takes a typealias or a typedef, if one comes next. */
static bool accept_definition(struct parser *p)
{
    bool is_alias = tsdl_accept(&p->lexer, "typealias");
    if (!is_alias && !tsdl_accept(&p->lexer, "typedef"))
        return false;
    struct ctf_type *type = parse_type(p);
    if (is_alias) {
        type = parse_dimensions(p, type);
        tsdl_expect(&p->lexer, ":=");
        dict_set(p->arena, &p->names->types, words(p, ' '), type);
    }
    for (bool another = !is_alias; another; another = tsdl_accept(&p->lexer, ",")) {
        const char *name = word(p);
        dict_set(p->arena, &p->names->types, name, parse_dimensions(p, type));
    }
    tsdl_expect(&p->lexer, ";");
    return true;
}

static struct setting parse_setting(struct parser *p)
{
    struct setting setting = {words(p, '.'), .text = ""};
    if (tsdl_accept(&p->lexer, ":=")) {
        setting.type = parse_type(p);
        return setting;
    }
    tsdl_expect(&p->lexer, "=");
    if (at_word(p)) {
        setting.text = words(p, '.');
        setting.number = strcasecmp(setting.text, "true") == 0;
    } else if (p->lexer.token.kind == TSDL_STRING) {
        setting.text = tsdl_next(&p->lexer).text;
    } else {
        setting.number = number(p);
        setting.text = arena_printf(p->arena, "%lld", (long long)setting.number);
    }
    return setting;
}

static settings parse_settings(struct parser *p)
{
    settings list = {0};
    struct names names = {.outer = p->names};
    p->names = &names;
    tsdl_expect(&p->lexer, "{");
    while (more(p, "}")) {
        if (accept_definition(p))
            continue;
        struct setting setting = parse_setting(p);
        vec_push(p->arena, &list, setting);
        tsdl_expect(&p->lexer, ";");
    }
    p->names = names.outer;
    return list;
}

/* One that is not there has no name. */
static struct setting setting(const settings *list, const char *name)
{
    vec_each(item, list)
        if (strcmp(item->name, name) == 0)
            return *item;
    return (struct setting){.text = ""};
}

static uint32_t checked_alignment(struct parser *p, uint64_t bits)
{
    if (!bits || bits & (bits - 1) || bits > 1 << 20)
        tsdl_fail(&p->lexer, "the alignment before this is not a small power of two");
    return bits;
}

static bool is_big_endian(const char *order)
{
    return strcmp(order, "be") == 0 || strcmp(order, "network") == 0;
}

static struct ctf_type *parse_number_type(struct parser *p, enum ctf_form form)
{
    settings list = parse_settings(p);
    struct ctf_type *type = ctf_type_new(p->arena, form);
    uint64_t bits = form == CTF_INTEGER
                        ? setting(&list, "size").number
                        : setting(&list, "exp_dig").number + setting(&list, "mant_dig").number;
    if (form == CTF_INTEGER ? bits < 1 || bits > 64 : bits != 32 && bits != 64)
        tsdl_fail(&p->lexer, "sonde cannot read a number of %llu bits", (unsigned long long)bits);
    const char *order = setting(&list, "byte_order").text;
    const char *base = setting(&list, "base").text;
    const char *encoding = setting(&list, "encoding").text;
    const char *map = setting(&list, "map").text;
    type->shown.bits = bits;
    type->shown.is_signed = setting(&list, "signed").number;
    type->shown.is_hex = strcmp(base, "16") == 0 || (*base && strchr("hxXp", *base));
    type->alignment =
        checked_alignment(p, setting(&list, "align").name ? setting(&list, "align").number
                             : bits % 8                   ? 1
                                                          : 8);
    type->order = is_big_endian(order)       ? ORDER_BIG
                  : strcmp(order, "le") == 0 ? ORDER_LITTLE
                                             : ORDER_NATIVE;
    type->is_character = *encoding && strcasecmp(encoding, "none") != 0;
    if (strncmp(map, "clock.", 6) == 0)
        type->clock = arena_strndup(p->arena, map + 6, strcspn(map + 6, "."));
    return type;
}

static void parse_members(struct parser *p, struct ctf_type *type)
{
    struct names names = {.outer = p->names};
    p->names = &names;
    while (more(p, "}")) {
        if (accept_definition(p))
            continue;
        struct ctf_type *base = parse_type(p);
        for (bool another = at_word(p); another; another = tsdl_accept(&p->lexer, ",")) {
            struct ctf_member member = {.name = word(p)};
            member.type = parse_dimensions(p, base);
            vec_push(p->arena, &type->members, member);
        }
        tsdl_expect(&p->lexer, ";");
    }
    p->names = names.outer;
}

static struct ctf_type *parse_labels(struct parser *p)
{
    struct ctf_type *base = tsdl_accept(&p->lexer, ":") ? parse_type(p) : named_type(p, "int");
    struct ctf_type *type = arena_copy(p->arena, base, sizeof(*base));
    VEC(struct label) labels = {0};
    tsdl_expect(&p->lexer, "{");
    for (uint64_t next = 0; more(p, "}"); next = (uint64_t)vec_last(&labels).high + 1) {
        struct label label = {.name = tsdl_next(&p->lexer).text};
        label.low = (int64_t)(tsdl_accept(&p->lexer, "=") ? number(p) : next);
        label.high = tsdl_accept(&p->lexer, "...") ? (int64_t)number(p) : label.low;
        vec_push(p->arena, &labels, label);
        tsdl_accept(&p->lexer, ",");
    }
    type->shown.labels = labels.items;
    type->shown.label_count = labels.count;
    return type;
}

/* A struct, a variant or an enum: by its name, or with its body, or both. */
static struct ctf_type *parse_compound(struct parser *p, const char *keyword)
{
    const char *name = at_word(p) ? arena_printf(p->arena, "%s %s", keyword, word(p)) : NULL;
    struct ctf_path tag = {0};
    if (tsdl_accept(&p->lexer, "<")) {
        tag = parse_path(p, words(p, '.'));
        tsdl_expect(&p->lexer, ">");
    }
    struct ctf_type *type;
    if (name && !tsdl_is(&p->lexer, "{") && !tsdl_is(&p->lexer, ":")) {
        type = arena_copy(p->arena, named_type(p, name), sizeof(*type));
        name = NULL;
    } else if (strcmp(keyword, "enum") == 0) {
        type = parse_labels(p);
    } else {
        type = ctf_type_new(p->arena, strcmp(keyword, "struct") == 0 ? CTF_STRUCT : CTF_VARIANT);
        tsdl_expect(&p->lexer, "{");
        parse_members(p, type);
    }
    if (tag.names.count)
        type->path = tag;
    if (tsdl_accept(&p->lexer, "align")) {
        tsdl_expect(&p->lexer, "(");
        type->alignment = checked_alignment(p, number(p));
        tsdl_expect(&p->lexer, ")");
    }
    if (name)
        dict_set(p->arena, &p->names->types, name, type);
    return type;
}

static bool at_c_type_word(const struct parser *p)
{
    static const char *const WORDS[] = {"char",     "short", "int",    "long", "signed",
                                        "unsigned", "float", "double", "const"};
    for (size_t i = 0; i < COUNT_OF(WORDS); i++)
        if (tsdl_is(&p->lexer, WORDS[i]))
            return true;
    return false;
}

static struct ctf_type *parse_type_by_first_word(struct parser *p)
{
    const char *first = word(p);
    if (strcmp(first, "integer") == 0 || strcmp(first, "floating_point") == 0)
        return parse_number_type(p, *first == 'i' ? CTF_INTEGER : CTF_REAL);
    if (strcmp(first, "struct") == 0 || strcmp(first, "variant") == 0 || strcmp(first, "enum") == 0)
        return parse_compound(p, first);
    if (strcmp(first, "string") == 0) {
        if (tsdl_is(&p->lexer, "{"))
            parse_settings(p);
        return ctf_type_new(p->arena, CTF_STRING);
    }
    for (int count = 0; count < 4 && at_c_type_word(p); count++)
        first = arena_printf(p->arena, "%s %s", first, word(p));
    return named_type(p, first);
}

static struct ctf_type *parse_type(struct parser *p)
{
    if (++p->depth > CTF_MAX_DEPTH)
        tsdl_fail(&p->lexer, "the trace's types are nested over %d deep", CTF_MAX_DEPTH);
    struct ctf_type *type = parse_type_by_first_word(p);
    p->depth--;
    return type;
}

static void add_block(struct parser *p, const char *kind, const settings *list)
{
    struct ctf_metadata *metadata = p->metadata;
    if (strcmp(kind, "trace") == 0) {
        metadata->big_endian = is_big_endian(setting(list, "byte_order").text);
        metadata->packet_header = setting(list, "packet.header").type;
    } else if (strcmp(kind, "env") == 0) {
        vec_each(item, list)
            dict_set(p->arena, &metadata->environment, item->name, (void *)item->text);
    } else if (strcmp(kind, "clock") == 0) {
        vec_push(p->arena, &metadata->clocks,
                 (struct ctf_clock){setting(list, "name").text, setting(list, "freq").number,
                                    (int64_t)setting(list, "offset_s").number,
                                    (int64_t)setting(list, "offset").number});
    } else if (strcmp(kind, "stream") == 0) {
        vec_push(p->arena, &metadata->streams,
                 (struct ctf_stream_class){setting(list, "id").number,
                                           setting(list, "packet.context").type,
                                           setting(list, "event.header").type,
                                           .event_context = setting(list, "event.context").type});
    } else if (strcmp(kind, "event") == 0) {
        vec_push(p->arena, &metadata->events,
                 (struct ctf_event_class){.id = setting(list, "id").number,
                                          setting(list, "stream_id").number,
                                          setting(list, "name").text,
                                          setting(list, "context").type,
                                          .payload = setting(list, "fields").type});
    }
}

int ctf_parse_tsdl(struct ctf_metadata *metadata, const struct source *source, struct error *error)
{
    struct names names = {0};
    struct parser p = {
        {metadata->arena, error, {.span = {source}}}, metadata, metadata->arena, &names, 0};
    metadata->version = 1;
    for (tsdl_next(&p.lexer); p.lexer.token.kind != TSDL_END;) {
        if (accept_definition(&p))
            continue;
        if (tsdl_is(&p.lexer, "struct") || tsdl_is(&p.lexer, "variant") ||
            tsdl_is(&p.lexer, "enum")) {
            parse_type(&p);
        } else {
            const char *kind = word(&p);
            settings list = parse_settings(&p);
            add_block(&p, kind, &list);
        }
        tsdl_expect(&p.lexer, ";");
    }
    return error->set ? -1 : 0;
}
