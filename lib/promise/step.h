/* A step: one allocation with what to call, room for its value, and its copy of the context. */
#ifndef BIDE_PROMISE_STEP_H
#define BIDE_PROMISE_STEP_H

#include "core/future.h"

#include <bide/chain.h>
#include <bide/request.h>

#include <stdatomic.h>

typedef struct bide__step {
    _Atomic(struct bide__step *) next;
    union {
        const bide__step_type *type;
        void (*cleanup)(void *ctx); /* with BIDE__STEP_ENSURE */
        bide_executor *executor;    /* with BIDE__STEP_VIA */
    };
    const bide_domain *domain;
    void *ctx;
    void (*release)(void *ctx); /* NULL once the context is released */
    bide_request *request;
    void *value;
    uint32_t size;  /* of the value */
    uint32_t bytes; /* of the allocation */
    int code;
    uint8_t flags;      /* BIDE__STEP_...; none in a chain's head */
    uint8_t align_log2; /* of the value */
    uint8_t block_log2; /* the alignment of the allocation */
} bide__step;

static inline size_t bide__step_align(const bide__step *step)
{
    return (size_t)1 << step->align_log2;
}

/* The step after this one, or NULL. */
static inline bide__step *bide__step_next(bide__step *step)
{
    /* Acquire: that step was filled in before it was added. */
    bide__step *next = atomic_load_explicit(&step->next, memory_order_acquire);
    if (next)
        BIDE__HAPPENS_AFTER(&next->next);
    return next;
}

/* Allocates `front` bytes that end with a step, and behind them its value and a copy of `ctx`.
 * Returns the step, which has no flags yet, or NULL. */
static inline bide__step *bide__step_allocate(size_t front, size_t size, size_t align,
                                              const bide__step_ctx *ctx)
{
    size_t value_at = bide__align_up(front, align);
    size_t ctx_at = bide__align_up(value_at + size, ctx->align);
    size_t block_align = bide__max_size(bide__max_size(align, ctx->align), _Alignof(bide__step));
    char *block = bide__allocate(ctx_at + ctx->size, block_align);
    if (BIDE__UNLIKELY(!block))
        return NULL;
    bide__step *step = (bide__step *)(void *)(block + front) - 1;
    atomic_init(&step->next, NULL);
    step->ctx = ctx->size ? memcpy(block + ctx_at, ctx->pointer, ctx->size) : ctx->pointer;
    step->release = ctx->release;
    step->request = NULL;
    step->value = block + value_at;
    step->size = (uint32_t)size;
    step->bytes = (uint32_t)(ctx_at + ctx->size);
    step->flags = 0;
    step->align_log2 = (uint8_t)__builtin_ctzl(align);
    step->block_log2 = (uint8_t)__builtin_ctzl(block_align);
    return step;
}

/* The step that `spec` describes, to follow `last`, or NULL without memory. */
static inline bide__step *bide__step_new(const bide__step_spec *spec, const bide__step *last)
{
    const bide__step_type *type =
        spec->flags & (BIDE__STEP_ENSURE | BIDE__STEP_VIA) ? NULL : spec->what.type;
    bide__step *step = bide__step_allocate(sizeof *step, type ? type->size : last->size,
                                           type ? type->align : bide__step_align(last), &spec->ctx);
    if (BIDE__UNLIKELY(!step))
        return NULL;
    memcpy(&step->type, &spec->what, sizeof spec->what);
    step->domain = spec->domain;
    step->code = spec->code;
    step->flags = (uint8_t)(spec->flags | (type ? type->flags : 0));
    return step;
}

/* Runs the cleanups of a step that could not be added. */
static inline void bide__step_refuse(const bide__step_spec *spec)
{
    if (spec->flags & BIDE__STEP_ENSURE)
        bide__destroy_value(spec->ctx.pointer, spec->what.cleanup);
    bide__destroy_value(spec->ctx.pointer, spec->ctx.release);
}

/* Lets go of the context and the request. Doing so again is harmless. */
static inline void bide__step_release(bide__step *step)
{
    if (step->release) {
        bide__destructor release = step->release;
        step->release = NULL;
        bide__destroy_value(step->ctx, release);
    }
    if (BIDE__UNLIKELY(step->request))
        bide_request_drop(bide_move(step->request));
}

/* Whether the step has a function to call for this input. */
static inline bool bide__step_wants(const bide__step *step, const bide_result *input)
{
    const bide_error *error = input->bide__error;
    if (!error)
        return step->flags & (BIDE__STEP_ON_VALUE | BIDE__STEP_ENSURE);
    if (step->flags & BIDE__STEP_DOMAIN)
        return error->domain == step->domain &&
               (!(step->flags & BIDE__STEP_CODE) || error->code == step->code);
    return step->flags & (BIDE__STEP_ON_ERROR | BIDE__STEP_ENSURE);
}

#endif
