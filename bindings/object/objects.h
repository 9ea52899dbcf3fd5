/* What the bindings of the object model share. */
#ifndef BIND_OBJECTS_H
#define BIND_OBJECTS_H

#include "data/data.h"

#include <clobj/kernel.h>

/* The option keys of every command: BIND_KEYS("offset", BIND_ENQUEUE_KEYS). */
#define BIND_ENQUEUE_KEYS "event_wait_list", "event", "blocking"
enum { BIND_WAIT_LIST, BIND_EVENT, BIND_BLOCKING, BIND_ENQUEUE_KEY_COUNT };

/* Checks the options at `index` against `keys`, and reads those of BIND_ENQUEUE_KEYS. It pushes the
 * command's first result: the userdata that will hold its event, or nil under `event = false`. */
clobj_enqueue bind_enqueue(lua_State *L, int index, const char *const keys[]);
/* The same after bind_take_options, with keys that begin with BIND_ENQUEUE_KEYS. Unless the caller
 * `needs_event`, it makes none, whatever the options say. */
clobj_enqueue bind_enqueue_taken(lua_State *L, bind_state *state, const int slots[],
                                 bool needs_event);

/* A buffer, an image or a pipe. */
clobj_memory *bind_check_memory(lua_State *L, int index);

/* The `flags` option as memory flags. */
cl_mem_flags bind_memory_flags(lua_State *L, int options);
/* The map flags at `index`. For nil they allow reading and writing. */
cl_map_flags bind_map_flags(lua_State *L, int index);

/* Replaces a table or byte string at `index` with an array of `type` (uchar for NULL). */
clobj_array *bind_host_data(lua_State *L, int index, const clobj_type *type);

/* The pattern for a fill of memory of `type`. An array or a string of bytes is used as it is, and
 * any other value is converted to one element. */
clobj_array *bind_fill_pattern(lua_State *L, int index, const clobj_type *type);

/* Adds the fields `context` and `platform` to a class. */
void bind_add_child_fields(lua_State *L, clobj_class id);
/* Adds those, and `type`, `nbytes` and `associated_memobject`, to a class of memory. */
void bind_add_memory_fields(lua_State *L, clobj_class id);

/* Sets one argument from the Lua value at `value`. `size` is CLOBJ_WHOLE where none is given. */
void bind_set_argument(lua_State *L, clobj_kernel *kernel, size_t index, int value, size_t size);

/* Sets all `count` arguments from the values that start at `first`. Returns false if they
 * were only numbers and Buffers. */
bool bind_set_arguments(lua_State *L, clobj_kernel *kernel, int first, int count);
/* Reads a parameter's name, or its position from 1, and returns its index from 0. */
size_t bind_check_parameter(lua_State *L, const clobj_kernel *kernel, int index);
_Noreturn void bind_fail_argument_count(lua_State *L, const clobj_kernel *kernel, int given);
/* Kernel:enqueue_with_args, which is also a kernel's __call. */
int bind_enqueue_with_args(lua_State *L);

/* Each of these adds one file's classes and functions to the module table on top of the stack. */
void bind_open_context(lua_State *L);
void bind_open_queue(lua_State *L);
void bind_open_event(lua_State *L);
void bind_open_buffer(lua_State *L);
void bind_open_buffer_transfers(lua_State *L);
void bind_open_program(lua_State *L);
void bind_open_kernel(lua_State *L);
void bind_open_checks(lua_State *L);
void bind_open_kernel_queries(lua_State *L);
void bind_open_arguments(lua_State *L);
void bind_open_arg(lua_State *L);
void bind_open_launch(lua_State *L);
void bind_open_pool(lua_State *L);
void bind_open_lending(lua_State *L);
void bind_open_numerics(lua_State *L);
void bind_open_image(lua_State *L);
void bind_open_image_transfers(lua_State *L);
void bind_open_sampler(lua_State *L);
void bind_open_pipe(lua_State *L);
void bind_open_pointer(lua_State *L);
void bind_open_pointer_transfers(lua_State *L);
void bind_open_pointer_kernel(lua_State *L);

#endif
