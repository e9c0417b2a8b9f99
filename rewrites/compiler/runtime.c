/* The start of every compiled library. The linker sends the program's malloc and free here, so that a call can
   free all that it allocated, even if it ends at a failed assertion or runs out of memory. */

#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *__real_malloc(size_t bytes);
void __real_free(void *block);

#ifdef _OPENMP
int omp_get_level(void);
#define IN_PARALLEL_LOOP omp_get_level()
#else
#define IN_PARALLEL_LOOP false
#endif

typedef struct {
    jmp_buf failure;
    const char *message;
    void **blocks; /* those that are allocated, the oldest first */
    size_t count, room;
} Call;

static _Thread_local Call call;

_Noreturn void eggfuse_fail(const char *message) {
    if (IN_PARALLEL_LOOP) { /* there is no way back from OpenMP's threads */
        fprintf(stderr, "%s\n", message);
        abort();
    }
    call.message = message;
    longjmp(call.failure, 1);
}

void *__wrap_malloc(size_t bytes) {
    if (call.count == call.room) {
        void **blocks = realloc(call.blocks, (2 * call.room + 16) * sizeof(void *));
        if (!blocks) eggfuse_fail("out of memory");
        call.blocks = blocks;
        call.room = 2 * call.room + 16;
    }
    void *block = __real_malloc(bytes ? bytes : 1);
    if (!block) eggfuse_fail("out of memory");
    return call.blocks[call.count++] = block;
}

/* LLVM turns a malloc whose block is then cleared into a calloc of one item. */
void *__wrap_calloc(size_t items, size_t bytes) {
    return memset(__wrap_malloc(items * bytes), 0, items * bytes);
}

/* Whether the call had allocated it. It is then no longer the call's to free. */
static bool release(void *block) {
    for (size_t k = call.count; k--;) {
        if (call.blocks[k] != block) continue;
        memmove(call.blocks + k, call.blocks + k + 1, (--call.count - k) * sizeof(void *));
        return true;
    }
    return false;
}

void __wrap_free(void *block) {
    if (release(block)) __real_free(block);
}

static const char *finish(const char *message) {
    while (call.count) __real_free(call.blocks[--call.count]);
    __real_free(call.blocks);
    call.blocks = NULL;
    call.room = 0;
    return message;
}

/* A memref as MLIR passes it. */
#define MEMREF(rank) struct { char *allocated, *aligned; int64_t offset, sizes_and_strides[2 * (rank)]; }
typedef struct { char *allocated, *aligned; int64_t offset, sizes_and_strides[]; } Memref;

static char *gather(char *to, const char *from, const int64_t *sizes, const int64_t *strides, int rank,
                    int64_t item) {
    if (!rank) return (char *)memcpy(to, from, item) + item;
    for (int64_t k = 0; k < *sizes; k++)
        to = gather(to, from + k * *strides * item, sizes + 1, strides + 1, rank - 1, item);
    return to;
}

/* Makes a result a block of its own in row-major order, with its first element at `aligned`. One that is part
   of an argument, a global or one of the `earlier` results is copied. */
static void isolate(Memref *result, int rank, int64_t item, Memref *const *earlier, int count) {
    const int64_t *sizes = result->sizes_and_strides, *strides = sizes + rank;
    bool own = false, dense = true;
    for (size_t k = 0; k < call.count; k++) own |= call.blocks[k] == result->allocated;
    for (int k = 0; k < count; k++) own &= earlier[k]->allocated != result->allocated;
    int64_t elements = 1;
    for (int k = rank; k--; elements *= sizes[k]) dense &= sizes[k] == 1 || strides[k] == elements;
    char *first = result->aligned + result->offset * item;
    if (own && dense) {
        result->aligned = first;
        return;
    }
    result->allocated = result->aligned = __wrap_malloc(elements * item);
    if (dense) memcpy(result->aligned, first, elements * item);
    else gather(result->aligned, first, sizes, strides, rank, item);
}
