#include "core/os/thread.h"

#include "core/os/platform.h"
#include "core/os/process.h"

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

#define WORKERS_MAX 32

typedef struct Pool {
    struct Pool *outer;
    atomic_size_t idle;
    OsTask *task;
    void *self;
    size_t count;
    atomic_size_t next;
    atomic_bool failed;
    Err *err;
} Pool;

struct OsMutex {
    pthread_mutex_t mutex;
};

struct OsBudget {
    pthread_mutex_t mutex;
    pthread_cond_t returned;
    uint64_t total, free;
};

/* Lets code deep inside a task see that the pool has failed, with no argument for it. */
static _Thread_local Pool *own_pool;

/* One condition serves all waiters, so that a failure anywhere can wake them. */
static pthread_mutex_t waiters_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t waiters_woken = PTHREAD_COND_INITIALIZER;

static size_t worker_limit = WORKERS_MAX;

void os_limit_workers(size_t most) { worker_limit = MIN(most, WORKERS_MAX); }

size_t os_worker_count(void) {
    size_t cores = platform_cores();
    return MIN(cores ? cores : 2, worker_limit);
}

static void *work(void *argument) {
    Pool *pool = argument, *outer = own_pool;
    own_pool = pool;
    for (size_t i = pool->next++; i < pool->count && !pool->failed; i = pool->next++) {
        Err err = {0};
        bool done = os_keep_going(&err) && pool->task(pool->self, i, &err);
        if (!done && !atomic_exchange(&pool->failed, true)) {
            *pool->err = err;
            os_wake_waiters();
        }
    }
    pool->idle++;
    own_pool = outer;
    return NULL;
}

bool os_parallel(size_t count, size_t threads, OsTask *task, void *self, Err *err) {
    AUTO(arena_free) Arena scratch = {0};
    Pool pool = {.outer = own_pool,
                 .idle = threads - MIN(threads, count),
                 .task = task,
                 .self = self,
                 .count = count,
                 .err = err};
    pthread_t *helpers = ARENA_NEW(&scratch, pthread_t, threads);
    size_t started = 0;
    /* This thread works too, so a limit on threads only slows us down. */
    while (started + 1 < MIN(threads, count) &&
           pthread_create(&helpers[started], NULL, work, &pool) == 0)
        started++;
    work(&pool);
    for (size_t i = 0; i < started; i++)
        pthread_join(helpers[i], NULL);
    return !pool.failed;
}

size_t os_idle_workers(void) { return own_pool ? own_pool->idle : 0; }

bool os_parallel_on_idle(size_t count, OsTask *task, void *self, Err *err) {
    size_t idle = os_idle_workers(), taken = MIN(idle, MAX(count, 1) - 1);
    if (taken > 0 && !atomic_compare_exchange_strong(&own_pool->idle, &idle, idle - taken))
        taken = 0;
    bool is_done = os_parallel(count, 1 + taken, task, self, err);
    if (taken > 0)
        own_pool->idle += taken;
    return is_done;
}

bool os_keep_going(Err *err) {
    bool is_stopped = os_interrupted();
    for (const Pool *pool = own_pool; pool; pool = pool->outer)
        is_stopped |= pool->failed;
    return !is_stopped || err_set(err, ERR_OTHER, "interrupted");
}

bool os_sleep(uint64_t milliseconds, Err *err) {
    for (uint64_t end = os_milliseconds() + milliseconds; os_milliseconds() < end;) {
        if (!os_keep_going(err))
            return false;
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
    }
    return true;
}

bool os_wait_until(bool (*is_ready)(void *self), void *self, Err *err) {
    bool may_go_on = true;
    pthread_mutex_lock(&waiters_mutex);
    while ((may_go_on = os_keep_going(err)) && !is_ready(self))
        pthread_cond_wait(&waiters_woken, &waiters_mutex);
    pthread_mutex_unlock(&waiters_mutex);
    return may_go_on;
}

void os_wake_waiters(void) {
    pthread_mutex_lock(&waiters_mutex);
    pthread_cond_broadcast(&waiters_woken);
    pthread_mutex_unlock(&waiters_mutex);
}

typedef struct {
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t stopped;
    bool is_stopped;
    uint64_t milliseconds;
    void (*tick)(void *self);
    void *self;
} Repeater;

static void *repeat(void *argument) {
    Repeater *repeater = argument;
    pthread_mutex_lock(&repeater->mutex);
    while (!repeater->is_stopped) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        uint64_t nanoseconds = (uint64_t)until.tv_nsec + repeater->milliseconds * 1000000;
        until.tv_sec += (time_t)(nanoseconds / 1000000000);
        until.tv_nsec = (long)(nanoseconds % 1000000000);
        if (pthread_cond_timedwait(&repeater->stopped, &repeater->mutex, &until) != 0)
            repeater->tick(repeater->self);
    }
    pthread_mutex_unlock(&repeater->mutex);
    return NULL;
}

static void stop_repeating(void *object) {
    Repeater *repeater = object;
    pthread_mutex_lock(&repeater->mutex);
    repeater->is_stopped = true;
    pthread_cond_signal(&repeater->stopped);
    pthread_mutex_unlock(&repeater->mutex);
    pthread_join(repeater->thread, NULL);
}

void os_repeat(Arena *arena, uint64_t milliseconds, void (*tick)(void *self), void *self) {
    Repeater *repeater = ARENA_NEW(arena, Repeater, 1);
    *repeater = (Repeater){.mutex = PTHREAD_MUTEX_INITIALIZER,
                           .stopped = PTHREAD_COND_INITIALIZER,
                           .milliseconds = milliseconds,
                           .tick = tick,
                           .self = self};
    if (pthread_create(&repeater->thread, NULL, repeat, repeater) == 0)
        arena_defer(arena, stop_repeating, repeater);
}

OsMutex *os_mutex_new(Arena *arena) {
    OsMutex *mutex = ARENA_NEW(arena, OsMutex, 1);
    *mutex = (OsMutex){PTHREAD_MUTEX_INITIALIZER};
    return mutex;
}

OsMutex *os_lock(OsMutex *mutex) {
    pthread_mutex_lock(&mutex->mutex);
    return mutex;
}

void os_unlock(OsMutex **held) { pthread_mutex_unlock(&(*held)->mutex); }

OsBudget *os_budget_new(Arena *arena, uint64_t bytes) {
    OsBudget *budget = ARENA_NEW(arena, OsBudget, 1);
    *budget = (OsBudget){.mutex = PTHREAD_MUTEX_INITIALIZER,
                         .returned = PTHREAD_COND_INITIALIZER,
                         .total = bytes,
                         .free = bytes};
    return budget;
}

OsReservation os_budget_take(OsBudget *budget, uint64_t bytes) {
    bytes = MIN(bytes, budget->total);
    pthread_mutex_lock(&budget->mutex);
    while (budget->free < bytes)
        pthread_cond_wait(&budget->returned, &budget->mutex);
    budget->free -= bytes;
    pthread_mutex_unlock(&budget->mutex);
    return (OsReservation){budget, bytes};
}

void os_budget_return(OsReservation *reservation) {
    pthread_mutex_lock(&reservation->budget->mutex);
    reservation->budget->free += reservation->bytes;
    pthread_cond_broadcast(&reservation->budget->returned);
    pthread_mutex_unlock(&reservation->budget->mutex);
}
