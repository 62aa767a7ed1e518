/* The lock over stages, and what becomes of them at a fork. */
#include <errno.h>
#include <pthread.h>

#include "instruments/library.h"
#include "probes/stage/stage_readings.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t fork_hooks_once = PTHREAD_ONCE_INIT;
static int holder_errno;
static int holder_cancel_state;

/* The host's own fork handlers may run while the lock is held, and their allocations count. */
static void prepare_to_fork(void)
{
    stages_lock();
    own_allocations_end();
}

static void resume_in_parent(void)
{
    own_allocations_begin();
    stages_unlock();
}

static void resume_in_child(void)
{
    own_allocations_begin();
    stages_forget();
    heap_samplers_forget();
    own_io_forget();
    stages_unlock();
}

/* A stage takes libtare-heap's lock inside this one, so fork must too: that library has to
   register its handlers first, which asking for its hooks makes sure of. */
static void install_fork_hooks(void)
{
    (void)find_heap_hooks();
    library_on_fork(prepare_to_fork, resume_in_parent, resume_in_child);
}

/* Not at the first stage: a fork that another thread has begun by then would skip the handlers,
   and its child could find the lock held for good. */
__attribute__((constructor(102))) static void hold_stages_across_fork(void)
{
    own_allocations_begin();
    pthread_once(&fork_hooks_once, install_fork_hooks);
    own_allocations_end();
}

void stages_lock(void)
{
    int saved_errno = errno;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    own_allocations_begin();
    pthread_once(&fork_hooks_once, install_fork_hooks); /* for a constructor before ours */
    pthread_mutex_lock(&lock);
    holder_errno = saved_errno;
    holder_cancel_state = cancel_state;
}

void stages_unlock(void)
{
    int saved_errno = holder_errno;
    int cancel_state = holder_cancel_state;
    pthread_mutex_unlock(&lock);
    own_allocations_end();
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
}
