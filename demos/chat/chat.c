/* The commands: plain C, with no await. */
#include "chat.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

_Static_assert(sizeof(struct line) > MAX_INPUT + MAX_NAME + 3, "a message must fit in a line");
_Static_assert(sizeof(struct line) > (MAX_IN_ROOM + 2) * (size_t)(MAX_NAME + 1),
               "the answer to /who must fit in a line");

struct line format_line(const char *format, ...)
{
    struct line line;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line.text, sizeof line.text, format, arguments);
    va_end(arguments);
    return line;
}

static bool same(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

/* A room waits for nobody. A member whose outbox is full misses lines until it has been emptied. */
static void tell(struct member *member, const struct line *line)
{
    if (member->missed > 0) {
        member->missed++;
        return;
    }
    bide_error *error = bide_try_send(member->outbox, *line);
    if (error)
        member->missed = 1;
    bide_error_drop(error);
}

static void tell_others(struct chat *chat, const struct member *speaker, struct line line)
{
    if (!speaker->room[0] || bide_event_is_set(chat->closing)) /* then everybody leaves */
        return;
    for (struct member *other = chat->members; other; other = other->next) {
        if (other != speaker && same(other->room, speaker->room))
            tell(other, &line);
    }
}

static void leave_room(struct chat *chat, struct member *member)
{
    tell_others(chat, member, format_line("* %s left", member->nick));
    member->room[0] = '\0';
}

void chat_add(struct chat *chat, struct member *member)
{
    member->next = chat->members;
    chat->members = member;
}

void chat_remove(struct chat *chat, struct member *member)
{
    for (struct member **link = &chat->members; *link; link = &(*link)->next) {
        if (*link == member) {
            *link = member->next;
            leave_room(chat, member);
            return;
        }
    }
}

static bool is_name(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '-' || text[length] == '_')
        length++;
    return length >= 1 && length <= MAX_NAME && text[length] == '\0';
}

static struct line refuse_name(void)
{
    return format_line("! a name has 1 to %d letters, digits, - or _", MAX_NAME);
}

static struct line set_nick(struct chat *chat, struct member *member, const char *nick)
{
    if (!is_name(nick))
        return refuse_name();
    for (const struct member *other = chat->members; other; other = other->next) {
        if (same(other->nick, nick))
            return format_line("! %s is taken", nick);
    }
    tell_others(chat, member, format_line("* %s is now %s", member->nick, nick));
    snprintf(member->nick, sizeof member->nick, "%s", nick);
    return format_line("* you are %s", nick);
}

static struct line join(struct chat *chat, struct member *member, const char *room)
{
    if (!member->nick[0])
        return format_line("! choose a /nick first");
    if (!is_name(room))
        return refuse_name();
    if (same(member->room, room))
        return format_line("! you are in %s already", room);
    int present = 0;
    for (const struct member *other = chat->members; other; other = other->next)
        present += same(other->room, room);
    if (present == MAX_IN_ROOM)
        return format_line("! %s is full", room);

    leave_room(chat, member);
    snprintf(member->room, sizeof member->room, "%s", room);
    tell_others(chat, member, format_line("* %s joined", member->nick));
    return format_line("* you are in %s", room);
}

static struct line leave(struct chat *chat, struct member *member)
{
    struct line reply = format_line("* you left %s", member->room);
    leave_room(chat, member);
    return reply;
}

static struct line who(const struct chat *chat, const char *room)
{
    struct line reply = format_line("* in %s:", room);
    for (const struct member *other = chat->members; other; other = other->next) {
        if (same(other->room, room))
            reply = format_line("%s %s", reply.text, other->nick);
    }
    return reply;
}

static struct line say(struct chat *chat, const struct member *member, const char *text)
{
    struct line line = format_line("<%s> %s", member->nick, text);
    tell_others(chat, member, line);
    return line;
}

/* What follows `command` and a space, "" if nothing does, or NULL for another command. */
static const char *argument_of(const char *input, const char *command)
{
    size_t length = strcspn(input, " ");
    if (length != strlen(command) || strncmp(input, command, length) != 0)
        return NULL;
    return input[length] ? input + length + 1 : "";
}

struct line chat_obey(struct chat *chat, struct member *member, const char *input, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (iscntrl((unsigned char)input[i])) /* it could forge a line on another's terminal */
            return format_line("! no control characters, please");
    }
    const char *nick = argument_of(input, "/nick");
    const char *room = argument_of(input, "/join");
    if (nick)
        return set_nick(chat, member, nick);
    if (room)
        return join(chat, member, room);
    if (input[0] == '/' && !same(input, "/leave") && !same(input, "/who"))
        return format_line("! the commands are /nick NAME, /join ROOM, /leave, /who and /quit");
    if (!member->room[0])
        return format_line("! /join a room first");
    if (same(input, "/leave"))
        return leave(chat, member);
    if (same(input, "/who"))
        return who(chat, member->room);
    return say(chat, member, input);
}
