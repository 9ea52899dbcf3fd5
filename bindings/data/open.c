#include "support/bind.h"

void bind_open_data(lua_State *L) { (void)L; }
