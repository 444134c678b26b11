/* The request context, for the jobs that carry one. */
#ifndef BIDE_CORE_REQUEST_H
#define BIDE_CORE_REQUEST_H

#include "core/scope.h"

extern BIDE__HIDDEN _Thread_local bide_request *bide__thread_request;

static inline bide_request **bide__request_slot(void)
{
    return bide__here.request ? bide__here.request : &bide__thread_request;
}

/* A count on the current request, for a job that is being made. */
static inline bide_request *bide__request_inherit(void)
{
    bide_request *request = *bide__request_slot();
    return BIDE__UNLIKELY(request) ? bide_request_clone(request) : NULL;
}

#endif
