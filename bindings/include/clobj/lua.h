/* Embedding: the opencl and cldrive modules in a host's own lua_State.
 *
 * Inside a Lua call, such as a lua_CFunction, a push or a check that fails raises. Outside one that
 * would abort the host, so the message goes to the print hook instead: a push then pushes nil and
 * returns false or NULL, and a check returns NULL. */
#ifndef CLOBJ_LUA_H
#define CLOBJ_LUA_H

/* No other header of ours is included, so that a host may target any version of OpenCL. */
#include <clobj/array.h>
#include <clobj/owner.h>

CLOBJ_BEGIN_API

#include <lua.h>

/* ---- The state ---- */

/* Lets `require` find the modules, which need no file on disk. Touches no driver. Call it before
 * the rest of these functions. Like luaL_openlibs, it raises only where Lua runs out of memory. */
void clobj_lua_open(lua_State *L);

/* The state's owner, on which to set hooks and a memory limit. Do not release it. */
clobj_owner *clobj_lua_owner(lua_State *L);

/* A print hook that writes to stdout and stderr. */
void clobj_lua_print_stdio(void *data, clobj_stream stream, const char *text, size_t length);

/* Names the executable in which this state's cldrive runs kernels; NULL for the usual search. */
void clobj_lua_set_worker(lua_State *L, const char *path);

/* For the stock interpreter's `require`. Unless there is a print hook, they set the one above. */
int luaopen_opencl(lua_State *L);
int luaopen_opencl_assertions(lua_State *L);
int luaopen_opencl_clinfo(lua_State *L);
int luaopen_opencl_ir(lua_State *L);
int luaopen_opencl_ndarray(lua_State *L);
int luaopen_opencl_writer(lua_State *L);
int luaopen_cldrive(lua_State *L);
int luaopen_cldrive_args(lua_State *L);
int luaopen_cldrive_cgen(lua_State *L);
int luaopen_cldrive_data(lua_State *L);
int luaopen_cldrive_driver(lua_State *L);
int luaopen_cldrive_env(lua_State *L);

/* ---- From the host to a script ----
 * Each retains the handle and leaves the host's reference alone. NULL is pushed as nil. A `type` is
 * a name such as "float4". */

bool clobj_lua_push_platform(lua_State *L, cl_platform_id platform);
bool clobj_lua_push_device(lua_State *L, cl_device_id device);
bool clobj_lua_push_context(lua_State *L, cl_context context);
bool clobj_lua_push_queue(lua_State *L, cl_command_queue queue);
bool clobj_lua_push_buffer(lua_State *L, cl_mem buffer); /* as raw bytes */
bool clobj_lua_push_typed_buffer(lua_State *L, cl_mem buffer, const char *type);
bool clobj_lua_push_image(lua_State *L, cl_mem image);
bool clobj_lua_push_pipe(lua_State *L, cl_mem pipe);
bool clobj_lua_push_sampler(lua_State *L, cl_sampler sampler);
bool clobj_lua_push_program(lua_State *L, cl_program program);
bool clobj_lua_push_kernel(lua_State *L, cl_kernel kernel);
bool clobj_lua_push_event(lua_State *L, cl_event event);

struct clobj_allocation; /* in clobj/pointer.h */
/* Shared virtual or unified memory. It has no reference count, so it must outlive the state. */
bool clobj_lua_push_pointer(lua_State *L, cl_context context, void *address,
                            const struct clobj_allocation *allocation);

/* Any object of libclobj's, retained. One with a context must belong to the state's owner. */
bool clobj_lua_push_object(lua_State *L, const void *object);

/* Pushes an array over the host's memory, with no copy. The memory must last until the library
 * calls `release(data)`, which is by the end of lua_close, and at once where the push fails. */
bool clobj_lua_push_array(lua_State *L, void *data, const char *type, size_t count,
                          void (*release)(void *data));

/* As above, but only until the host passes the result to clobj_lua_revoke_array. */
clobj_array *clobj_lua_lend_array(lua_State *L, void *data, const char *type, size_t count);

/* Waits for the transfers that use the memory, and then revokes the array: a script that touches it
 * afterwards gets an error. If the wait fails, the memory is still in use. Then call this again, or
 * close the state and pass `loan` to clobj_release. Accepts NULL. */
clobj_status clobj_lua_revoke_array(clobj_array *loan, clobj_error *error);

/* ---- From a script to the host ----
 * A result is valid until Lua code next runs, or the value leaves the stack. Retain it to keep
 * it for longer. */

cl_platform_id clobj_lua_check_platform(lua_State *L, int index);
cl_device_id clobj_lua_check_device(lua_State *L, int index);
cl_context clobj_lua_check_context(lua_State *L, int index);
cl_command_queue clobj_lua_check_queue(lua_State *L, int index);
cl_mem clobj_lua_check_buffer(lua_State *L, int index);
/* Takes a raw buffer, or one whose elements can be read as `type`. `count` may be NULL. */
cl_mem clobj_lua_check_typed_buffer(lua_State *L, int index, const char *type, size_t *count);
cl_mem clobj_lua_check_image(lua_State *L, int index);
cl_mem clobj_lua_check_pipe(lua_State *L, int index);
cl_sampler clobj_lua_check_sampler(lua_State *L, int index);
cl_program clobj_lua_check_program(lua_State *L, int index);
/* From now on the host may set the kernel's arguments too. */
cl_kernel clobj_lua_check_kernel(lua_State *L, int index);
/* If it is a user event, the host must now set its status: closing the state no longer fails it. */
cl_event clobj_lua_check_event(lua_State *L, int index);
void *clobj_lua_check_pointer(lua_State *L, int index);

/* An array's memory, after waiting for its transfers. `count` may be NULL. */
void *clobj_lua_check_array(lua_State *L, int index, const char *type, size_t *count);

/* libclobj's own object, such as a clobj_memory for CLOBJ_CLASS_BUFFER. */
void *clobj_lua_check_object(lua_State *L, int index, clobj_class id);
/* As above, but for any other value it returns NULL, and neither raises nor prints. */
void *clobj_lua_test_object(lua_State *L, int index, clobj_class id);

CLOBJ_END_API
#endif
