#include "support/bind.h"

void bind_open_info(lua_State *L) { (void)L; }
