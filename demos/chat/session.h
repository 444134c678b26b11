/* One client's connection. */
#ifndef CHAT_SESSION_H
#define CHAT_SESSION_H

#include "chat.h"

/* Serves `peer` until it quits, idles or the chat closes. Takes over `peer` and `seat`. */
BIDE_FUTURE(bide_unit) chat_session(struct chat *chat, bide_stream *peer, bide_guard seat);

#endif
