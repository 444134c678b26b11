#include "relay.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static _Noreturn void refuse(const char *text, const char *expected)
{
    if (text)
        (void)fprintf(stderr, "bide_relay: '%s' is not %s\n", text, expected);
    (void)fputs("usage: bide_relay [OPTION...] LISTEN_HOST:PORT UPSTREAM_HOST:PORT\n"
                "  -n COUNT    serve this many clients at once; more wait their turn (10000)\n"
                "  -c SECONDS  give up connecting upstream after this long (10)\n"
                "  -i SECONDS  end a connection on which nothing moves for this long (300)\n"
                "  -d SECONDS  after SIGTERM or SIGINT, let connections go on for this long (30)\n"
                "Write an IPv6 address in brackets. The upstream host may be a name.\n"
                "SIGUSR1 prints what every connection waits for.\n",
                stderr);
    exit(2);
}

static long whole_number(const char *text, long least, long most, const char *expected)
{
    char *end = NULL;
    long number = strtol(text, &end, 10);
    if (end == text || *end || number < least || number > most)
        refuse(text, expected);
    return number;
}

static bide_duration seconds(const char *text)
{
    char *end = NULL;
    double number = strtod(text, &end);
    if (*end || !(number > 0))
        refuse(text, "a number of seconds above 0");
    return BIDE_SEC(number);
}

static endpoint read_endpoint(const char *text, int least_port)
{
    const char *colon = strrchr(text, ':');
    const char *host = text;
    size_t length = colon ? (size_t)(colon - text) : 0;
    if (length >= 2 && text[0] == '[' && colon[-1] == ']') {
        host++;
        length -= 2;
    } else if (memchr(text, ':', length)) {
        refuse(text, "HOST:PORT, with brackets around an IPv6 address");
    }
    endpoint read = {0};
    if (length == 0 || length >= sizeof read.host)
        refuse(text, "HOST:PORT");
    memcpy(read.host, host, length);
    read.port = (int)whole_number(colon + 1, least_port, 65535, "a port");
    return read;
}

settings read_settings(int argc, char **argv)
{
    settings config = {.max_connections = 10000,
                       .connect_timeout = BIDE_SEC(10),
                       .idle_timeout = BIDE_SEC(300),
                       .drain_timeout = BIDE_SEC(30)};
    for (int option; (option = getopt(argc, argv, "n:c:i:d:")) != -1;) {
        if (option == 'n')
            config.max_connections =
                (size_t)whole_number(optarg, 1, 10000000, "a count from 1 to 10000000");
        else if (option == 'c')
            config.connect_timeout = seconds(optarg);
        else if (option == 'i')
            config.idle_timeout = seconds(optarg);
        else if (option == 'd')
            config.drain_timeout = seconds(optarg);
        else
            refuse(NULL, NULL);
    }
    if (argc - optind != 2)
        refuse(NULL, NULL);
    config.listen = read_endpoint(argv[optind], 0);
    config.upstream = read_endpoint(argv[optind + 1], 1);
    return config;
}
