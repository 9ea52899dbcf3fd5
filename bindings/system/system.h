/* The few services of the operating system that our Lua modules need. They cannot use Lua's `io`
 * and `os`, which a host may have left out. */
#ifndef BIND_SYSTEM_H
#define BIND_SYSTEM_H

#include "support/bind.h"

/* Raises "cannot ACTION PATH: reason" for an errno value. */
_Noreturn void bind_fail_system(lua_State *L, const char *action, const char *path,
                                int error_number);

void bind_open_files(lua_State *L);
void bind_open_folders(lua_State *L);
void bind_open_programs(lua_State *L);
void bind_open_shell(lua_State *L);

#endif
