/* Every scenario, with each of its system calls failing in turn. */
#include "faults/trial.h"

/* `names` ends with NULL, and lists calls that the fault must have reached with any reactor. */
static void fail_every_call(int round, call_fault fault, const char *const *names)
{
    for (size_t i = 0; i < scenario_count(); i++) {
        trial plan = plan_for(round / 2 * (int)scenario_count() + (int)i);
        plan.fault = fault;
        plan.persists = round % 2;
        sweep(&plan, &plan.call);
    }
    for (; *names && !under_valgrind(); names++)
        ck_assert_msg(has_struck(fault, *names), "%s never had the fault", *names);
}

#define FAULT_TEST(name, fault, ...)                                          \
    TEST_EACH(name, 2 * rounds())                                             \
    {                                                                         \
        fail_every_call(_i, fault, (const char *const[]){__VA_ARGS__, NULL}); \
    }

#define TRANSFERS "recv", "recvmsg", "readv", "send", "sendmsg", "writev"
#define FILE_TRANSFERS "pread", "pwrite", "write"

FAULT_TEST(a_signal_interrupts, INTERRUPTED, TRANSFERS, FILE_TRANSFERS, "sendto", "read", "accept4",
           "connect", "poll", "open", "fsync", "waitpid")
FAULT_TEST(a_descriptor_is_not_ready, NOT_READY, TRANSFERS, "sendto", "read", "accept4", "connect")
FAULT_TEST(a_transfer_is_short, SHORT_COUNT, TRANSFERS, FILE_TRANSFERS)
FAULT_TEST(descriptors_run_out, NO_DESCRIPTOR, "socket", "socketpair", "pipe2", "accept4", "open",
           "fcntl", "getaddrinfo")
FAULT_TEST(the_kernel_lacks_memory, NO_KERNEL_MEMORY, "socket", "bind", "accept4", "send", "recv",
           "poll", "fstat", "getaddrinfo", "posix_spawnp")
FAULT_TEST(a_device_fails, IO_ERROR, TRANSFERS, FILE_TRANSFERS, "fsync")

TEST_EACH(a_thread_cannot_start, 2 * rounds())
{
    /* Helpers that retire at once have to be started again. */
    ASSERT_OK(bide_blocking_configure(&(bide_blocking_options){.idle = BIDE_NS(1)}));
    fail_every_call(_i, NO_THREAD, (const char *const[]){"pthread_create", "posix_spawnp", NULL});
    ASSERT_OK(bide_blocking_configure(NULL));
}
