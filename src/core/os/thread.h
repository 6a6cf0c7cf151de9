/* Work on several threads. */
#pragma once

#include "core/base/arena.h"
#include "core/base/err.h"

/* The cores that this process may use, capped at what our work can keep busy. */
size_t os_worker_count(void);

/* Call it before any work starts. */
void os_limit_workers(size_t most);

typedef bool OsTask(void *self, size_t index, Err *err);
/* Runs `task` for each index below `count`, starting them in order. The first failure is the one
 * reported; it stops further tasks and makes os_keep_going fail in those that run. */
MUST_USE bool os_parallel(size_t count, size_t threads, OsTask *task, void *self, Err *err);
/* Inside a task: how many of its pool's threads have found nothing more to do. */
size_t os_idle_workers(void);
/* os_parallel on this thread and in place of those, so that a last long task is shared out. */
MUST_USE bool os_parallel_on_idle(size_t count, OsTask *task, void *self, Err *err);
/* Long loops call this: it fails after Ctrl-C, or when a sibling task has failed. */
MUST_USE bool os_keep_going(Err *err);
/* Fails early as os_keep_going does. */
MUST_USE bool os_sleep(uint64_t milliseconds, Err *err);

/* Sleeps until `is_ready`, which is asked again after each os_wake_waiters, and by one thread at a
 * time. Fails as os_keep_going does. */
MUST_USE bool os_wait_until(bool (*is_ready)(void *self), void *self, Err *err);
void os_wake_waiters(void);

/* Calls `tick` at that interval, on a thread of its own, until `arena` is freed. */
void os_repeat(Arena *arena, uint64_t milliseconds, void (*tick)(void *self), void *self);

typedef struct OsMutex OsMutex;
OsMutex *os_mutex_new(Arena *arena);
/* Use as `AUTO(os_unlock) OsMutex *held = os_lock(mutex);`. */
OsMutex *os_lock(OsMutex *mutex);
void os_unlock(OsMutex **held);

/* Bytes of memory that tasks share. */
typedef struct OsBudget OsBudget;
typedef struct {
    OsBudget *budget;
    uint64_t bytes;
} OsReservation;

OsBudget *os_budget_new(Arena *arena, uint64_t bytes);
/* Waits until that much is free. More than the whole budget waits for all of it. */
OsReservation os_budget_take(OsBudget *budget, uint64_t bytes);
void os_budget_return(OsReservation *reservation);
