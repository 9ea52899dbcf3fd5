#include "object/objects.h"

void bind_open_extended(lua_State *L) { (void)L; }
