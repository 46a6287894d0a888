#include "layer/records.h"

#include <pthread.h>
#include <search.h>
#include <stdint.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *tree;

void records_lock(void)
{
    pthread_mutex_lock(&lock);
}

void records_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

static int compare_handles(const void *a, const void *b)
{
    const uintptr_t x = (uintptr_t)((const object_record *)a)->handle,
                    y = (uintptr_t)((const object_record *)b)->handle;
    return (x > y) - (x < y);
}

void record_add(object_record *added, const void *handle, record_destructor *destroy)
{
    *added = (object_record){handle, 1, destroy};
    records_lock();
    object_record **const node = tsearch(added, &tree, compare_handles);
    if (node)
        *node = added;
    records_unlock();
    if (!node)
        destroy(added);
}

void *record_retain_by_handle(const void *handle, record_destructor *kind)
{
    records_lock();
    object_record *const *const node = tfind(&(object_record){.handle = handle}, &tree, compare_handles);
    object_record *const found = node && (*node)->destroy == kind ? *node : nullptr;
    if (found)
        found->reference_count++;
    records_unlock();
    return found;
}

static void release_references(object_record *record, size_t references)
{
    if (!record)
        return;
    records_lock();
    record->reference_count -= references;
    const bool is_last = record->reference_count == 0;
    object_record *const *const node = is_last ? tfind(record, &tree, compare_handles) : nullptr;
    if (node && *node == record)
        tdelete(record, &tree, compare_handles);
    records_unlock();
    if (is_last)
        record->destroy(record);
}

void record_release_reference(void *record)
{
    release_references(record, 1);
}

void record_release_by_handle(const void *handle, record_destructor *kind)
{
    release_references(record_retain_by_handle(handle, kind), 2);
}
