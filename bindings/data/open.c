/* Adds types, values, arrays and JSON to opencl.core. */
#include "data/private.h"

void bind_open_data(lua_State *L) {
  bind_open_type(L);
  bind_open_value(L);
  bind_open_array(L);
  bind_open_format(L);
  bind_open_generate(L);
  bind_open_compare(L);
  bind_open_json(L);
  bind_open_array_files(L);
  bind_open_npz(L);
}
