#include "support/bind.h"

void bind_open_discovery(lua_State *L) { (void)L; }
