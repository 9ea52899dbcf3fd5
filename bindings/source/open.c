#include "support/bind.h"

void bind_open_source(lua_State *L) { (void)L; }
