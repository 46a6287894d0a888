// Maps OpenCL handles to the layer's records. A record is removed before its object is destroyed, so a handle that the
// driver reuses never matches a stale record.
#pragma once

#include <stddef.h>

typedef struct object_record object_record;
// Frees a record. The destructor's address also identifies the record's type.
typedef void record_destructor(object_record *);

// The first member of each record type.
struct object_record {
    const void *handle;
    size_t reference_count; // the number of references from the application and the layer
    record_destructor *destroy;
};

// Inserts `added` with one reference. If allocation fails, destroys `added`, and `handle` remains untracked.
void record_add(object_record *added, const void *handle, record_destructor *destroy);

// Adds a reference and returns the record, or returns NULL if `handle` has no record of type `kind`.
void *record_retain_by_handle(const void *handle, record_destructor *kind);
// Releases one reference to `record`, which points to any record type or is NULL.
void record_release_reference(void *record);
// Releases one application reference to the record of `handle`.
void record_release_by_handle(const void *handle, record_destructor *kind);

// Acquires the lock of the records and the layer's other lists. No driver call is made while the lock is held.
void records_lock(void);
void records_unlock(void);
