#ifndef __CAGEN_THREADS_H
#define __CAGEN_THREADS_H
#include <time.h>
#define thread_local _Thread_local
#define ONCE_FLAG_INIT { 0 }
#define TSS_DTOR_ITERATIONS 4
typedef struct { long __state[6]; } cnd_t, mtx_t;
typedef struct { int __state; } once_flag;
typedef unsigned long thrd_t;
typedef unsigned tss_t;
typedef void (*tss_dtor_t)(void *);
typedef int (*thrd_start_t)(void *);
enum { mtx_plain, mtx_recursive, mtx_timed };
enum { thrd_success, thrd_busy, thrd_error, thrd_nomem, thrd_timedout };
int mtx_init(mtx_t *, int), mtx_lock(mtx_t *), mtx_trylock(mtx_t *), mtx_unlock(mtx_t *);
int cnd_init(cnd_t *), cnd_signal(cnd_t *), cnd_broadcast(cnd_t *), cnd_wait(cnd_t *, mtx_t *);
int thrd_create(thrd_t *, thrd_start_t, void *), thrd_join(thrd_t, int *);
void mtx_destroy(mtx_t *), cnd_destroy(cnd_t *), thrd_yield(void), call_once(once_flag *, void (*)(void));
#endif
