/* The lock, the last error, and what happens at fork, at a thread's exit and at exit. */
#include "instruments/library.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/words.h"
#include "os/segment_file.h"
#include "segment/segment.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int holder_errno;
static int holder_cancel_state;
static sigset_t mask_before_fork;

static pthread_once_t hooks_once = PTHREAD_ONCE_INIT;
static pthread_key_t thread_exit_key;
static bool has_thread_exit_key;

static THREAD_LOCAL bool holds_lock;
static THREAD_LOCAL bool locked_for_fork;
static THREAD_LOCAL char last_error[200];
static THREAD_LOCAL tare_error last_error_code;

const char *tare_version(void)
{
    return TARE_VERSION;
}

tare_error tare_last_error_code(void)
{
    return last_error_code;
}

const char *tare_last_error(void)
{
    return last_error;
}

bool library_fail_as(tare_error code, const char *format, ...)
{
    int saved_errno = errno;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(last_error, sizeof last_error, format, arguments);
    va_end(arguments);
    last_error_code = strcmp(last_error, OUT_OF_MEMORY) == 0         ? TARE_ERROR_NO_MEMORY
                      : strcmp(last_error, INTERRUPTED_LIBRARY) == 0 ? TARE_ERROR_INTERRUPTED
                                                                     : code;
    errno = saved_errno;
    return false;
}

/* Until the child has left its parent's segment, a signal handler would count for the parent. */
static void prepare_to_fork(void)
{
    sigset_t before;
    hold_back_signals(&before);
    locked_for_fork = library_lock();
    if (!locked_for_fork) {
        restore_signals(&before);
        return;
    }
    mask_before_fork = before;
    fork_steps.prepare();
}

static void finish_fork(void)
{
    sigset_t before = mask_before_fork;
    library_unlock();
    restore_signals(&before);
}

static void resume_in_parent(void)
{
    if (!locked_for_fork)
        return;
    fork_steps.parent();
    finish_fork();
}

static void resume_in_child(void)
{
    if (!locked_for_fork)
        return;
    if (LOAD_RELAXED(&has_thread_exit_key))
        pthread_setspecific(thread_exit_key, NULL);
    fork_steps.child();
    finish_fork();
}

static void on_thread_exit(void *watched)
{
    ((struct thread_watch *)watched)->exited(watched);
}

static void install_hooks(void)
{
    pthread_atfork(prepare_to_fork, resume_in_parent, resume_in_child);
    STORE_RELEASE(&has_thread_exit_key, pthread_key_create(&thread_exit_key, on_thread_exit) == 0);
}

static bool take_lock(int (*take)(pthread_mutex_t *))
{
    if (LOAD_RELAXED(&holds_lock))
        return false;
    STORE_RELEASE(&holds_lock, true);
    int saved_errno = errno;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_once(&hooks_once, install_hooks);
    if (take(&lock) != 0) {
        pthread_setcancelstate(cancel_state, NULL);
        STORE_RELEASE(&holds_lock, false);
        return false;
    }
    holder_errno = saved_errno;
    holder_cancel_state = cancel_state;
    return true;
}

bool library_lock(void)
{
    return take_lock(pthread_mutex_lock);
}

bool library_try_lock(void)
{
    return take_lock(pthread_mutex_trylock);
}

void library_unlock(void)
{
    int saved_errno = holder_errno;
    int cancel_state = holder_cancel_state;
    pthread_mutex_unlock(&lock);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
    STORE_RELEASE(&holds_lock, false);
}

void library_on_fork(void (*prepare)(void), void (*parent)(void), void (*child)(void))
{
    pthread_once(&hooks_once, install_hooks);
    pthread_atfork(prepare, parent, child);
}

void library_watch_thread(struct thread_watch *watch)
{
    if (LOAD_RELAXED(&has_thread_exit_key))
        pthread_setspecific(thread_exit_key, watch);
}

/* libtare-heap defines this, and counts nothing on a thread while its steps add up to
   more than 0. It is one function for every copy of libtare in the process. */
__attribute__((weak, visibility("default"))) void tare_heap_exclude_(int step);

void own_allocations_begin(void)
{
    if (tare_heap_exclude_)
        tare_heap_exclude_(1);
}

void own_allocations_end(void)
{
    if (tare_heap_exclude_)
        tare_heap_exclude_(-1);
}

/* Early, so that the host's own fork handlers run outside ours and may record. */
__attribute__((constructor(101))) static void on_load(void)
{
    pthread_once(&hooks_once, install_hooks);
}

/* Late, after the host's exit handlers. It also runs when a plugin that has libtare.a
   inside is unloaded, and the key's destructor must not outlive the plugin's code. */
__attribute__((destructor(101))) static void on_unload(void)
{
    int saved_errno = errno;
    if (__atomic_exchange_n(&has_thread_exit_key, false, __ATOMIC_ACQ_REL))
        pthread_key_delete(thread_exit_key);
    if (!segment_file_is_inherited())
        segment_flag(SEGMENT_EXITED);
    segment_file_finish();
    errno = saved_errno;
}
