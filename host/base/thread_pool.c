#include "base/thread_pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "base/sizes.h"

// A helper polls for this long before it sleeps. Waking a thread takes about as long.
constexpr double POLL_SECONDS = 50e-6;

typedef struct {
    slm_task_function *function;
    const void *data;
    size_t task_count, thread_count;
    atomic_size_t next_task, helper_count;
} task_loop;

static struct {
    atomic_bool is_claimed; // set by the caller that owns `threads` and `loop`; stays set after a fork or at unload
    pthread_t threads[SLM_MAX_THREADS - 1];
    size_t thread_count;
    int excluded_cpu; // the CPU that the helpers' affinity excludes, or -1
    task_loop *_Atomic loop;
    atomic_size_t generation;   // the number of loops that have started
    atomic_size_t active_count; // the number of helpers that may access `loop`
    atomic_bool is_stopping;
    pthread_mutex_t lock;
    pthread_cond_t has_loop;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .has_loop = PTHREAD_COND_INITIALIZER};

// Claims shrinking ranges, so that each thread has long runs of adjacent tasks, and all threads finish together.
static void run_loop(task_loop *loop)
{
    for (size_t first = loop->next_task; first < loop->task_count;) {
        const size_t end = first + size_ceil_div(loop->task_count - first, 2 * loop->thread_count);
        if (atomic_compare_exchange_weak(&loop->next_task, &first, end)) {
            loop->function(loop->data, first, end);
            first = loop->next_task;
        }
    }
}

static void wait_for_next_generation(size_t generation)
{
    const double deadline = get_monotonic_seconds() + POLL_SECONDS;
    while (pool.generation == generation && get_monotonic_seconds() < deadline)
        sched_yield();
    if (pool.generation != generation)
        return;
    pthread_mutex_lock(&pool.lock);
    while (pool.generation == generation)
        pthread_cond_wait(&pool.has_loop, &pool.lock);
    pthread_mutex_unlock(&pool.lock);
}

static void *run_helper(void *)
{
    for (size_t generation = pool.generation; !pool.is_stopping; generation = pool.generation) {
        pool.active_count++;
        task_loop *const loop = pool.loop;
        if (loop && ++loop->helper_count < loop->thread_count)
            run_loop(loop);
        pool.active_count--;
        wait_for_next_generation(generation);
    }
    return nullptr;
}

static void wake_helpers(void)
{
    pthread_mutex_lock(&pool.lock);
    pool.generation++;
    pthread_mutex_unlock(&pool.lock);
    pthread_cond_broadcast(&pool.has_loop);
}

static void disable_pool(void)
{
    pool.is_claimed = true;
}

// Helpers block all signals, which are the application's to handle.
static void create_helpers(size_t count)
{
    if (pool.thread_count == 0 && pthread_atfork(nullptr, nullptr, disable_pool) != 0)
        return;
    sigset_t all_signals, previous_mask;
    sigfillset(&all_signals);
    sigdelset(&all_signals, SIGBUS); // a truncated file mapping raises SIGBUS on the thread that accesses the mapping
    sigdelset(&all_signals, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &all_signals, &previous_mask);
    while (pool.thread_count < count &&
           pthread_create(&pool.threads[pool.thread_count], nullptr, run_helper, nullptr) == 0)
        pool.thread_count++;
    pool.excluded_cpu = -1;
    pthread_sigmask(SIG_SETMASK, &previous_mask, nullptr);
}

// In a virtual machine, Linux takes a halted CPU for busy, and often wakes a helper on the calling thread's CPU.
static void exclude_current_cpu(void)
{
    const int cpu = sched_getcpu();
    cpu_set_t cpus;
    if (cpu == pool.excluded_cpu || cpu < 0 || sched_getaffinity(0, sizeof cpus, &cpus) != 0)
        return;
    pool.excluded_cpu = cpu;
    CPU_CLR((size_t)cpu, &cpus);
    for (size_t i = 0; i < pool.thread_count; i++)
        pthread_setaffinity_np(pool.threads[i], sizeof cpus, &cpus); // has no effect if `cpus` is empty
}

// The helpers must exit before dlclose() unmaps their code.
[[gnu::destructor]] static void join_helpers(void)
{
    if (atomic_exchange(&pool.is_claimed, true))
        return;
    pool.is_stopping = true;
    wake_helpers();
    for (size_t i = 0; i < pool.thread_count; i++)
        pthread_join(pool.threads[i], nullptr);
}

void slm_run_tasks(slm_task_function *function, const void *data, size_t task_count, size_t thread_count)
{
    thread_count = size_min(size_min(thread_count, task_count), SLM_MAX_THREADS);
    if (thread_count < 2 || atomic_exchange(&pool.is_claimed, true)) {
        function(data, 0, task_count);
        return;
    }
    task_loop loop = {.function = function, .data = data, .task_count = task_count, .thread_count = thread_count};
    pool.loop = &loop;
    if (pool.thread_count < thread_count - 1)
        create_helpers(thread_count - 1);
    exclude_current_cpu();
    wake_helpers();
    run_loop(&loop);
    pool.loop = nullptr;
    while (pool.active_count > 0)
        sched_yield();
    pool.is_claimed = false;
}
