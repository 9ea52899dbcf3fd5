/* Tells a binding whether Lua is going to use what it returns. */
#ifndef BIND_TRACE_RESULTS_H
#define BIND_TRACE_RESULTS_H

#include <lua.h>
#include <stdbool.h>

/* Whether the running C function was called by a statement such as `f(x)`, which drops its results.
 * It is false for any other caller, and in a Lua whose private structs are not the standard ones.
 */
bool bind_results_are_dropped(lua_State *L);

#endif
