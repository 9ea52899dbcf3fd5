/* What the files of this folder share. */
#ifndef BIND_EMBED_H
#define BIND_EMBED_H

#include <clobj/clobj.h>
#include <clobj/lua.h>

#include "support/bind.h"

/* The classes that pass as a plain handle: ROW(name, handle type, class). */
#define BIND_HANDLES(ROW)                                                                          \
  ROW(platform, cl_platform_id, CLOBJ_CLASS_PLATFORM)                                              \
  ROW(device, cl_device_id, CLOBJ_CLASS_DEVICE)                                                    \
  ROW(context, cl_context, CLOBJ_CLASS_CONTEXT)                                                    \
  ROW(queue, cl_command_queue, CLOBJ_CLASS_QUEUE)                                                  \
  ROW(buffer, cl_mem, CLOBJ_CLASS_BUFFER)                                                          \
  ROW(image, cl_mem, CLOBJ_CLASS_IMAGE)                                                            \
  ROW(pipe, cl_mem, CLOBJ_CLASS_PIPE)                                                              \
  ROW(sampler, cl_sampler, CLOBJ_CLASS_SAMPLER)                                                    \
  ROW(program, cl_program, CLOBJ_CLASS_PROGRAM)                                                    \
  ROW(kernel, cl_kernel, CLOBJ_CLASS_KERNEL)                                                       \
  ROW(event, cl_event, CLOBJ_CLASS_EVENT)

/* The work of a push or a check, which may raise. A check reads the value at `index`. */
typedef void bind_action(lua_State *L, int index, void *request);

/* These two run an action. If it fails inside a Lua call, they raise. Outside one, they print the
 * message through the print hook and return false. The first pushes one value, and the second none.
 */
bool bind_host_push(lua_State *L, bind_action *action, void *request);
bool bind_host_check(lua_State *L, int index, bind_action *action, void *request);

/* The built-in type of that name, or raises. */
const clobj_type *bind_host_type(lua_State *L, const char *name);

#endif
