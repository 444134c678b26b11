/* Making the library's system calls fail. */
#ifndef BIDE_TESTS_FAULTS_CALLS_H
#define BIDE_TESTS_FAULTS_CALLS_H

#include <stdbool.h>
#include <stddef.h>

/* Each strikes only the calls that can really answer so. */
typedef enum call_fault {
    NO_FAULT,
    /* The library must hide these. */
    INTERRUPTED,
    NOT_READY,
    SHORT_COUNT,
    /* It may hide these, or else reports their errno value. */
    NO_DESCRIPTOR,
    NO_KERNEL_MEMORY,
    NO_THREAD,
    IO_ERROR,
    CALL_FAULTS
} call_fault;

const char *call_fault_name(call_fault fault);

/* The errno value that the library may report, or 0 if it must hide the fault. */
int call_fault_errno(call_fault fault);

/* Strikes the nth call from now that can have `fault`, on whichever thread. Only calls of
 * `function` count, unless that is NULL. If `persists`, later calls of any function are struck too:
 * all for a lack of descriptors or threads, and else half of them. */
void fail_call(call_fault fault, const char *function, size_t n, bool persists);

/* Whether a call has been struck since fail_call. */
bool call_failed(void);

/* Takes one off the list of the functions that could have been struck so far, or returns NULL. */
const char *take_candidate(void);

/* Whether a thread that the library started still runs. */
bool library_has_threads(void);

/* The library resolves this to 127.0.0.1, without asking any resolver. */
#define LOOPBACK_NAME "loopback.test"

#endif
