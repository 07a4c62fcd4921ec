#include "publish/endpoint.h"

#include <dlfcn.h>
#include <microhttpd.h>
#include <netdb.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"

#define LIBRARY "libmicrohttpd.so.12"

enum {
    MOST_CLIENTS = 64,
    IDLE_SECONDS = 10,
    MOST_HELD_BYTES = 128 << 20, /* in pages that clients have yet to read */
    /* A page that took this long to write is served again for some times as long. */
    COSTLY_MS = 10,
    REUSE_FACTOR = 4,
};

// clang-format off
#define FUNCTIONS(X) \
    X(start_daemon) X(stop_daemon) X(get_daemon_info) X(get_timeout) X(run) \
    X(lookup_connection_value) X(create_response_from_buffer_with_free_callback_cls) \
    X(add_response_header) X(queue_response) X(destroy_response)
// clang-format on

struct mhd {
#define DECLARE(name) __typeof__(MHD_##name) *(name);
    FUNCTIONS(DECLARE)
#undef DECLARE
};

struct kept_page {
    struct MHD_Response *response;
    uint64_t until_ns;
};

struct endpoint {
    struct mhd mhd;
    struct MHD_Daemon *daemon;
    char url[NI_MAXHOST + NI_MAXSERV + sizeof("http://[]:/metrics")];
    struct kept_page pages[METRICS_FORMATS];
    size_t held_bytes;
    page_writer *write;
    void *owner;
};

/* It lasts until every client that was given it has read it, or gone. */
struct body {
    struct endpoint *endpoint;
    struct strbuf text;
};

/* It stays loaded, as the libraries that it brings do not free all that they have. */
static int load(struct mhd *mhd, struct error *error)
{
    void *library = dlopen(LIBRARY, RTLD_NOW);
    bool is_whole = library;
#define FIND(name) is_whole = is_whole && (mhd->name = dlsym(library, "MHD_" #name));
    FUNCTIONS(FIND)
#undef FIND
    if (is_whole)
        return 0;
    error_set(error, "--metrics cannot load its HTTP server: %s", dlerror());
    error_hint(error, "install libmicrohttpd (on Debian, libmicrohttpd12)");
    return -1;
}

static struct addrinfo *resolve(const char *address, struct error *error)
{
    const char *colon = strrchr(address, ':');
    const char *port = colon ? colon + 1 : address;
    char host[NI_MAXHOST] = "127.0.0.1";
    if (colon) {
        int brackets = *address == '[' && colon[-1] == ']';
        snprintf(host, sizeof(host), "%.*s", (int)(colon - address) - 2 * brackets,
                 address + brackets);
    }
    if (!*host || !*port || port[strspn(port, "0123456789")] ||
        strtoul(port, NULL, 10) > UINT16_MAX) {
        error_set(error, "--metrics takes PORT or HOST:PORT, not '%s'", address);
        error_hint(error, "9464 is for this machine alone, and 0.0.0.0:9464 for any");
        return NULL;
    }
    struct addrinfo *found = NULL;
    int failure = getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (failure)
        error_set(error, "--metrics cannot find %s: %s", host, gai_strerror(failure));
    return found;
}

static int listen_at(const char *address, struct error *error)
{
    struct addrinfo *found = resolve(address, error);
    if (!found)
        return -1;
    int fd = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) < 0 ||
        bind(fd, found->ai_addr, found->ai_addrlen) < 0 || listen(fd, SOMAXCONN) < 0) {
        error_errno(error, "--metrics cannot listen on %s", address);
        if (fd >= 0)
            close(fd);
        fd = -1;
    }
    freeaddrinfo(found);
    return fd;
}

/* Port 0 has the kernel choose one. */
static void find_url(struct endpoint *endpoint, int fd)
{
    struct sockaddr_storage bound = {0};
    socklen_t size = sizeof(bound);
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    getsockname(fd, (struct sockaddr *)&bound, &size);
    getnameinfo((struct sockaddr *)&bound, size, host, sizeof(host), port, sizeof(port),
                NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(endpoint->url, sizeof(endpoint->url),
             bound.ss_family == AF_INET6 ? "http://[%s]:%s/metrics" : "http://%s:%s/metrics", host,
             port);
}

static void free_body(void *data)
{
    struct body *body = data;
    body->endpoint->held_bytes -= body->text.length;
    strbuf_free(&body->text);
    free(body);
}

static struct MHD_Response *response_of(struct endpoint *endpoint, struct strbuf text,
                                        const char *type)
{
    struct body *body = xcalloc(1, sizeof(*body));
    *body = (struct body){endpoint, text};
    endpoint->held_bytes += text.length;
    struct MHD_Response *response =
        endpoint->mhd.create_response_from_buffer_with_free_callback_cls(text.length, text.data,
                                                                         free_body, body);
    if (response)
        endpoint->mhd.add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    else
        free_body(body);
    return response;
}

static void drop_pages(struct endpoint *endpoint, uint64_t now_ns)
{
    for (size_t i = 0; i < COUNT_OF(endpoint->pages); i++) {
        struct kept_page *page = &endpoint->pages[i];
        if (page->response && page->until_ns <= now_ns) {
            endpoint->mhd.destroy_response(page->response);
            page->response = NULL;
        }
    }
}

/* However fast clients ask, most of the time is left for tracing. NULL if there is no room. */
static struct MHD_Response *current_page(struct endpoint *endpoint, enum metrics_format format)
{
    static const char *const TYPES[] = {
        [METRICS_PROMETHEUS] = "text/plain; version=0.0.4; charset=utf-8",
        [METRICS_OPEN] = "application/openmetrics-text; version=1.0.0; charset=utf-8"};
    struct kept_page *page = &endpoint->pages[format];
    drop_pages(endpoint, clock_ns(CLOCK_MONOTONIC));
    if (page->response)
        return page->response;
    if (endpoint->held_bytes > MOST_HELD_BYTES)
        return NULL;
    struct strbuf body = {0};
    uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    endpoint->write(endpoint->owner, format, &body);
    uint64_t cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
    if (cost_ns > COSTLY_MS * NS_PER_MS)
        page->until_ns = clock_ns(CLOCK_MONOTONIC) + REUSE_FACTOR * cost_ns;
    return page->response = response_of(endpoint, body, TYPES[format]);
}

static enum MHD_Result refuse(struct endpoint *endpoint, struct MHD_Connection *client,
                              unsigned status)
{
    const struct mhd *mhd = &endpoint->mhd;
    struct strbuf body = {0};
    strbuf_puts(&body, status == MHD_HTTP_SERVICE_UNAVAILABLE
                           ? "too many pages are waiting to be read\n"
                           : "sonde answers only GET /metrics\n");
    struct MHD_Response *response = response_of(endpoint, body, "text/plain");
    if (!response)
        return MHD_NO;
    mhd->add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    enum MHD_Result result = mhd->queue_response(client, status, response);
    mhd->destroy_response(response);
    return result;
}

// NOLINTBEGIN(readability-non-const-parameter): the library gives this type
static enum MHD_Result answer(void *owner, struct MHD_Connection *client, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **state)
// NOLINTEND(readability-non-const-parameter)
{
    struct endpoint *endpoint = owner;
    const struct mhd *mhd = &endpoint->mhd;
    (void)version, (void)upload, (void)upload_size, (void)state;
    if (strcmp(path, "/metrics") != 0)
        return refuse(endpoint, client, MHD_HTTP_NOT_FOUND);
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        return refuse(endpoint, client, MHD_HTTP_METHOD_NOT_ALLOWED);
    const char *accepts =
        mhd->lookup_connection_value(client, MHD_HEADER_KIND, MHD_HTTP_HEADER_ACCEPT);
    bool is_open = accepts && strstr(accepts, "application/openmetrics-text");
    struct MHD_Response *page = current_page(endpoint, is_open ? METRICS_OPEN : METRICS_PROMETHEUS);
    return page ? mhd->queue_response(client, MHD_HTTP_OK, page)
                : refuse(endpoint, client, MHD_HTTP_SERVICE_UNAVAILABLE);
}

struct endpoint *endpoint_open(const char *address, struct error *error)
{
    struct mhd mhd;
    int fd = load(&mhd, error) < 0 ? -1 : listen_at(address, error);
    if (fd < 0)
        return NULL;
    struct endpoint *endpoint = xcalloc(1, sizeof(*endpoint));
    endpoint->mhd = mhd;
    find_url(endpoint, fd);
    endpoint->daemon =
        mhd.start_daemon(MHD_USE_EPOLL, 0, NULL, NULL, answer, endpoint, MHD_OPTION_LISTEN_SOCKET,
                         fd, MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CLIENTS,
                         MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    if (endpoint->daemon)
        return endpoint;
    error_errno(error, "--metrics cannot start its HTTP server");
    free(endpoint);
    return NULL;
}

void endpoint_close(struct endpoint *endpoint)
{
    if (!endpoint)
        return;
    endpoint->mhd.stop_daemon(endpoint->daemon);
    drop_pages(endpoint, UINT64_MAX);
    free(endpoint);
}

const char *endpoint_url(const struct endpoint *endpoint)
{
    return endpoint->url;
}

int endpoint_fd(const struct endpoint *endpoint)
{
    return endpoint->mhd.get_daemon_info(endpoint->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
}

uint64_t endpoint_serve(struct endpoint *endpoint, page_writer *write, void *owner)
{
    endpoint->write = write;
    endpoint->owner = owner;
    endpoint->mhd.run(endpoint->daemon);
    MHD_UNSIGNED_LONG_LONG timeout_ms;
    if (endpoint->mhd.get_timeout(endpoint->daemon, &timeout_ms) != MHD_YES)
        return IDLE_SECONDS * NS_PER_SECOND;
    return timeout_ms * NS_PER_MS;
}
