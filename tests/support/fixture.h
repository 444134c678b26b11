/* What the support files share among themselves. */
#ifndef BIDE_TESTS_FIXTURE_H
#define BIDE_TESTS_FIXTURE_H

#include "support/test.h"

/* Fails the test at the caller's position, not at this one. */
#define FAIL_AT(file, line, ...) _ck_assert_failed(file, line, "", __VA_ARGS__)

/* Installs the counting allocator. */
void leaks_install(void);

/* Around each test. */
void leaks_begin(void);
void leaks_check(void);

#endif
