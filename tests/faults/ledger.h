/* The books of one trial: its name, and tokens that must each be destroyed exactly once. */
#ifndef BIDE_TESTS_FAULTS_LEDGER_H
#define BIDE_TESTS_FAULTS_LEDGER_H

#include "support/fixture.h"
#include "support/token.h"

/* Forgets all tokens, and notes what the process holds. `name` goes into every failure. */
void ledger_open(const char *name);

/* Fails unless each token has been destroyed once, and all blocks and descriptors are back. It
 * waits for threads that are still cleaning up. */
void ledger_close(void);

const char *ledger_name(void);

/* Any thread may call this. */
token new_token(void);

/* Destroys the token in `*held`, if there is one, and leaves NULL. */
void spend(token *held);

/* For a wait that began at `start`: lets other threads run, or returns false if it is a hang. */
bool be_patient(bide_instant start);

/* How long that takes. */
extern bide_duration patience;

/* ck_assert without the write to a file that each of those costs. */
#define EXPECT(...)          \
    ((__VA_ARGS__) ? (void)0 \
                   : FAIL_AT(__FILE__, __LINE__, "%s: not %s", ledger_name(), #__VA_ARGS__))

#endif
