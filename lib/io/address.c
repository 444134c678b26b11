#include "io/address.h"

#include "core/error.h"

#include <errno.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <unistd.h>

bide_error *bide__check_endpoint(const char *verb, const char *host, int port)
{
    if (!host || !*host)
        return bide__error(BIDE_ERR_INVALID, "%s port %d: no host was given", verb, port);
    if (port < 0 || port > UINT16_MAX)
        return bide__error(BIDE_ERR_INVALID, "%s %s: port %d is not in 0 to 65535", verb, host,
                           port);
    return NULL;
}

bide_error *bide__address_parse(const char *verb, const char *host, int port,
                                bide__address *address)
{
    bide_error *error = bide__check_endpoint(verb, host, port);
    if (error)
        return error;
    struct addrinfo hints = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
    struct addrinfo *found;
    int code = getaddrinfo(host, NULL, &hints, &found);
    if (code == EAI_MEMORY)
        return &bide__no_memory;
    if (code != 0)
        return bide__error(BIDE_ERR_INVALID, "%s %s: not a numeric IPv4 or IPv6 address", verb,
                           host);
    *address = (bide__address){.size = found->ai_addrlen};
    memcpy(&address->v6, found->ai_addr, found->ai_addrlen);
    freeaddrinfo(found);
    bide__address_set_port(address, port);
    return NULL;
}

bide_error *bide__address_from_path(const char *verb, const char *path, bide__address *address)
{
    *address = (bide__address){.size = sizeof address->local, .local.sun_family = AF_UNIX};
    if (!path || !*path)
        return bide__error(BIDE_ERR_INVALID, "%s a Unix socket: no path was given", verb);
    size_t length = strlen(path);
    if (length >= sizeof address->local.sun_path)
        return bide__error(BIDE_ERR_LIMIT, "%s %s: a socket's path has at most %zu bytes", verb,
                           path, sizeof address->local.sun_path - 1);
    memcpy(address->local.sun_path, path, length + 1);
    return NULL;
}

void bide__address_set_port(bide__address *address, int port)
{
    if (address->any.sa_family == AF_INET)
        address->v4.sin_port = htons((uint16_t)port);
    else
        address->v6.sin6_port = htons((uint16_t)port);
}

int bide__address_port(const bide__address *address)
{
    if (address->any.sa_family == AF_INET)
        return ntohs(address->v4.sin_port);
    return address->any.sa_family == AF_INET6 ? ntohs(address->v6.sin6_port) : 0;
}

char *bide__address_format(const bide__address *address, char text[BIDE__ADDRESS_TEXT])
{
    char host[INET6_ADDRSTRLEN + IF_NAMESIZE];
    int family = address->any.sa_family;
    if (family == AF_UNIX)
        (void)snprintf(text, BIDE__ADDRESS_TEXT, "%.*s", (int)sizeof address->local.sun_path,
                       address->local.sun_path);
    else if (getnameinfo(&address->any, address->size, host, sizeof host, NULL, 0, NI_NUMERICHOST))
        (void)snprintf(text, BIDE__ADDRESS_TEXT, "no address");
    else
        (void)snprintf(text, BIDE__ADDRESS_TEXT, family == AF_INET6 ? "[%s]:%d" : "%s:%d", host,
                       bide__address_port(address));
    return text;
}

static void switch_on(int fd, int level, int option)
{
    setsockopt(fd, level, option, &(int){1}, sizeof(int));
}

int bide__socket_open(const bide__address *address, int type)
{
    int fd = socket(address->any.sa_family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    /* A listener passes this on to the connections that it accepts. */
    if (fd >= 0 && type == SOCK_STREAM && address->any.sa_family != AF_UNIX)
        switch_on(fd, IPPROTO_TCP, TCP_NODELAY);
    return fd;
}

bide_error *bide__socket_bind(const char *verb, bide__address *address, int type, int *fd)
{
    *fd = bide__socket_open(address, type);
    /* So that a server can restart while its old connections linger. */
    if (*fd >= 0 && type == SOCK_STREAM)
        switch_on(*fd, SOL_SOCKET, SO_REUSEADDR);
    if (*fd >= 0 && bind(*fd, &address->any, address->size) == 0 &&
        (type != SOCK_STREAM || listen(*fd, SOMAXCONN) == 0) &&
        getsockname(*fd, &address->any, &address->size) == 0)
        return NULL;
    int number = errno;
    if (*fd >= 0)
        close(*fd);
    char text[BIDE__ADDRESS_TEXT];
    return bide_error_from_errno(number, "%s %s", verb, bide__address_format(address, text));
}
