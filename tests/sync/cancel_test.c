#include "support/melee.h"
#include "support/test.h"

TEST_EACH(cancelling_at_random_points_loses_no_item_and_no_permit, 6)
{
    run_melee((uint64_t)_i, 20 + scaled(5000));
}
