#include "support/bind.h"

void bind_open_isolation(lua_State *L) { (void)L; }
