#include "support/bind.h"

void bind_open_objects(lua_State *L) { (void)L; }
