/*
 * Who is whose client. An accept is paired with the oldest connect that is waiting for one, at the
 * same address. From then on, the CPU time of a server's thread goes to the client that it last
 * accepted or read from, until it waits for another.
 */
#include <arpa/inet.h>

#include "analysis/hooks.h"

enum {
    MAX_CONNECTING = 4096,
    SOCKET_TYPE_MASK = 0xf
};

static const char *protocol_of(struct system *system, int64_t family, int64_t type)
{
    bool is_inet = family == AF_INET || family == AF_INET6;
    type &= SOCKET_TYPE_MASK;
    const char *name = family == AF_UNIX                ? "unix"
                       : is_inet && type == SOCK_STREAM ? "tcp"
                       : is_inet && type == SOCK_DGRAM  ? "udp"
                                                        : "socket";
    return intern(system, name, strlen(name));
}

/* LTTng gives an IPv4 address as four bytes, and an IPv6 address as eight numbers of 16 bits. */
static const char *host_of(const struct moment *m)
{
    struct value v4 = field_of(m, SYSCALL_V4);
    struct value v6 = field_of(m, SYSCALL_V6);
    bool is_v4 = v4.type->kind == FIELD_ARRAY && v4.count == 4;
    if (!is_v4 && (v6.type->kind != FIELD_ARRAY || v6.count != 8))
        return NULL;
    uint8_t bytes[16];
    for (size_t i = 0; i < (is_v4 ? 4 : 16); i++)
        bytes[i] =
            is_v4 ? value_item(v4, i).number : value_item(v6, i / 2).number >> (i % 2 ? 0 : 8);
    char text[INET6_ADDRSTRLEN];
    inet_ntop(is_v4 ? AF_INET : AF_INET6, bytes, text, sizeof(text));
    return intern_printf(m->system, is_v4 ? "%s" : "[%s]", text);
}

static const char *address_of(const struct moment *m)
{
    const char *host = host_of(m);
    return host ? intern_printf(m->system, "%s:%d", host, (int)number_or(m, SYSCALL_PORT, 0))
                : text_or_null(m, SYSCALL_PATH);
}

static bool is_loopback(const char *address)
{
    return strncmp(address, "127.", 4) == 0 || strncmp(address, "[::1]", 5) == 0 ||
           strncmp(address, "[::ffff:127.", 12) == 0;
}

static const struct resource *socket_resource(struct system *system, const char *protocol,
                                              const char *side, const char *address)
{
    return resource_named(system, "socket",
                          intern_printf(system, "%s %s%s%s", protocol ? protocol : "socket", side,
                                        address ? " " : "", address ? address : ""));
}

void socket_stop_connecting(struct system *system, struct open_file *socket)
{
    size_t kept = 0;
    if (!socket->connector)
        return;
    socket->connector = NULL;
    vec_each(other, &system->connecting)
        if (*other != socket)
            system->connecting.items[kept++] = *other;
    system->connecting.count = kept;
}

static void start_connecting(const struct moment *m, struct open_file *socket)
{
    struct system *system = m->system;
    socket->address = address_of(m);
    socket->resource = socket_resource(system, socket->protocol, socket->address ? "to" : "client",
                                       socket->address);
    if (socket->connector || (socket->protocol && strcmp(socket->protocol, "udp") == 0))
        return;
    if (system->connecting.count == MAX_CONNECTING)
        socket_stop_connecting(system, system->connecting.items[0]);
    socket->connector = m->thread->process;
    vec_push(&system->arena, &system->connecting, socket);
}

/* `peer` is the host that the accept gave, or NULL. */
static bool may_be_for(const struct open_file *client, const struct open_file *listener,
                       const char *peer)
{
    if (client->protocol && listener->protocol && client->protocol != listener->protocol)
        return false;
    bool is_inet = client->address && client->protocol && strcmp(client->protocol, "tcp") == 0;
    /* A connection to an address of this machine comes from that address, or from loopback. */
    if (is_inet && peer &&
        !(is_loopback(peer) ? is_loopback(client->address)
                            : strncmp(client->address, peer, strlen(peer)) == 0))
        return false;
    if (!client->address || !listener->address)
        return !is_inet || peer || is_loopback(client->address);
    const char *port = is_inet ? strrchr(client->address, ':') : NULL;
    const char *own_port = is_inet ? strrchr(listener->address, ':') : NULL;
    return port && own_port ? strcmp(port, own_port) == 0 || strcmp(own_port, ":0") == 0
                            : client->address == listener->address;
}

static struct service *service_for(struct system *system, struct service_key key)
{
    struct service **known =
        (struct service **)dict_place(&system->arena, &system->services_by_key, &key, sizeof(key));
    if (!*known) {
        *known = arena_new(&system->arena, struct service);
        (*known)->key = key;
        vec_push(&system->arena, &system->services, *known);
    }
    return *known;
}

static void accept_client(const struct moment *m, const struct open_file *listener, int64_t fd,
                          int64_t flags)
{
    struct system *system = m->system;
    struct service_key key = {m->thread->process, NULL, listener->protocol, listener->address,
                              host_of(m)};
    struct open_file *client = NULL;
    for (size_t i = 0; i < system->connecting.count && !client; i++)
        client = may_be_for(system->connecting.items[i], listener, key.peer)
                     ? system->connecting.items[i]
                     : NULL;
    bool by_order = client && (!client->address || !listener->address);
    if (client) {
        key = (struct service_key){key.server, client->connector,
                                   key.protocol ? key.protocol : client->protocol,
                                   client->address ? client->address : key.address, NULL};
        socket_stop_connecting(system, client);
    }
    struct service *service = m->thread->serving = service_for(system, key);
    service->connections++;
    service->by_order |= by_order;
    const struct resource *resource =
        socket_resource(system, key.protocol, key.address ? "at" : "server", key.address);
    struct open_file *connection = file_install(system, m->thread->process, fd, resource, flags);
    if (connection)
        connection->service = service;
}

void sockets_on_entry(const struct moment *m, struct call *call)
{
    const struct syscall_meaning *meaning = call->totals->meaning;
    struct thread *thread = m->thread;
    bool waits_for_others = meaning->effect == EFFECT_ACCEPT ||
                            (meaning->reason && strstr("poll select", meaning->reason));
    bool names_socket = meaning->effect == EFFECT_CONNECT || meaning->effect == EFFECT_READ ||
                        meaning->effect == EFFECT_CLOSE;
    struct open_file *file =
        names_socket ? file_at(m->system, thread->process, call_argument(call, 1, -1)) : NULL;
    if (waits_for_others || (file && file->service && meaning->effect == EFFECT_CLOSE))
        thread->serving = NULL;
    else if (file && file->service)
        thread->serving = file->service;
    else if (file && meaning->effect == EFFECT_CONNECT)
        start_connecting(m, file);
    else if (meaning->effect == EFFECT_BIND)
        call->name = address_of(m);
}

void sockets_on_return(const struct moment *m, const struct call *call, int64_t result)
{
    enum {
        IN_PROGRESS = -115
    };
    struct system *system = m->system;
    const struct syscall_meaning *meaning = call->totals->meaning;
    if (meaning->effect < EFFECT_SOCKET || meaning->effect > EFFECT_ACCEPT)
        return;
    int64_t flags = call_argument(call, meaning->flags, 0);
    struct open_file *socket =
        file_at(system, m->thread->process, call_argument(call, meaning->fd, -1));
    if (meaning->effect == EFFECT_SOCKET) {
        const char *protocol = protocol_of(system, call_argument(call, 1, 0), flags);
        socket = file_install(system, m->thread->process, result,
                              socket_resource(system, protocol, "unconnected", NULL), flags);
        if (socket)
            socket->protocol = protocol;
    } else if (socket && meaning->effect == EFFECT_CONNECT && result < 0 && result != IN_PROGRESS) {
        socket_stop_connecting(system, socket);
    } else if (socket && meaning->effect == EFFECT_BIND && result == 0) {
        socket->address = call->name;
        socket->resource = socket_resource(system, socket->protocol,
                                           call->name ? "listener at" : "listener", call->name);
    } else if (socket && meaning->effect == EFFECT_ACCEPT && result >= 0) {
        accept_client(m, socket, result, flags);
    }
}
