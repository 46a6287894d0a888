// Finds the buffers that a kernel may write, since only those need a shadow. The nodes of this flow-insensitive graph
// are the output's slm__object variables, by name, and an edge is an assignment of one to another.
#pragma once

// The source of an object that is looked up by address, which may be any of the kernel's buffers.
#define ANY_OBJECT "*"

void add_object_flow(const char *target, const char *source);
void mark_object_written(const char *object);

// Whether a store may use the object of the variable `object`. Valid after the whole program is printed.
bool may_write_object(const char *object);
