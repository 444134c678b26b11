/* A file of its own, since an earlier step would make the same mistake an error. */
#include <bide/bide.h>

BIDE_FACTORY(int, ask)
{
#ifdef WRONG_FUTURE_OF_A_FACTORY
    /* error: incompatible-pointer-types */
    return bide_ready(unsigned, 1);
#else
    return bide_ready(int, 1);
#endif
}
