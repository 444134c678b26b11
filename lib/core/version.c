#include <bide/version.h>

int bide_version(void)
{
    return BIDE_VERSION;
}
