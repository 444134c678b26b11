/* The list of scenarios, and the parts that they share. */
#include "faults/scenario.h"

enum { MAX_SCENARIOS = 64 };

static scenario scenarios[MAX_SCENARIOS];
static size_t registered;

void scenario_register(scenario added)
{
    if (registered == MAX_SCENARIOS)
        bide_panic("more than %d scenarios", MAX_SCENARIOS);
    scenarios[registered++] = added;
}

size_t scenario_count(void)
{
    return registered;
}

const scenario *scenario_at(size_t index)
{
    return &scenarios[index];
}

bide_error *unless_planned(bide_error *error, const bide_domain *domain, int code)
{
    EXPECT(error != NULL);
    if (!bide_error_matches(error, domain, code))
        return error;
    bide_error_drop(error);
    return NULL;
}

struct worker {
    token cleanup;
    int yields;
    enum { GIVES, FAILS, STAYS } end;
};

ASYNC(token, worker)
{
    ASYNC_BEGIN;
    while (self->yields-- > 0)
        ASYNC_YIELD;
    if (self->end == STAYS)
        AWAIT(bide_never(int));
    ASYNC_CHECK(self->end == FAILS ? test_error(FLAW) : NULL);
    ASYNC_RETURN_OWNED(new_token(), destroy_token);
    ASYNC_FINALLY;
    destroy_token(self->cleanup);
    ASYNC_END;
}

BIDE_FUTURE(token) work(int yields)
{
    return ASYNC_CALL(worker, new_token(), yields, GIVES);
}

BIDE_FUTURE(token) flawed_work(int yields)
{
    return ASYNC_CALL(worker, new_token(), yields, FAILS);
}

BIDE_FUTURE(token) endless_work(void)
{
    return ASYNC_CALL(worker, new_token(), 0, STAYS);
}
