#include "rewrite/pointer_flow.h"

#include <search.h>
#include <string.h>

#include "rewrite/allocator.h"

typedef struct object_node {
    const char *name;
    bool is_written;
    struct object_edge {
        struct object_node *source;
        struct object_edge *next;
    } *edges;
} object_node;

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const object_node *)a)->name, ((const object_node *)b)->name);
}

static object_node *find_or_add_object(const char *name)
{
    static void *objects;
    object_node *const key = scratch_allocate(1, sizeof *key);
    key->name = name;
    object_node *const *const entry = tsearch(key, &objects, compare_names);
    if (!entry)
        abort_rewrite("out of memory");
    return *entry;
}

static void propagate_write(object_node *object)
{
    if (object->is_written)
        return;
    object->is_written = true;
    for (const struct object_edge *edge = object->edges; edge; edge = edge->next)
        propagate_write(edge->source);
}

void add_object_flow(const char *target, const char *source)
{
    object_node *const object = find_or_add_object(target);
    struct object_edge *const edge = scratch_allocate(1, sizeof *edge);
    *edge = (struct object_edge){find_or_add_object(source), object->edges};
    object->edges = edge;
    if (object->is_written)
        propagate_write(edge->source);
}

void mark_object_written(const char *object)
{
    propagate_write(find_or_add_object(object));
}

bool may_write_object(const char *object)
{
    return find_or_add_object(object)->is_written || find_or_add_object(ANY_OBJECT)->is_written;
}
