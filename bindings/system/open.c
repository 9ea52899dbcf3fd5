#include "support/bind.h"

void bind_open_system(lua_State *L) { (void)L; }
