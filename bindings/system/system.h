/* The little of the operating system that the Lua modules need, since a host may offer them neither
 * `io` nor `os`. */
#ifndef BIND_SYSTEM_H
#define BIND_SYSTEM_H

#include "support/bind.h"

/* Raises "cannot ACTION PATH: reason" for an errno value. */
_Noreturn void bind_fail_system(lua_State *L, const char *action, const char *path, int number);

void bind_open_files(lua_State *L);
void bind_open_folders(lua_State *L);

#endif
