#include "object/extended.h"

void bind_open_extended(lua_State *L) {
  bind_open_image(L);
  bind_open_image_transfers(L);
  bind_open_sampler(L);
  bind_open_pipe(L);
  bind_open_pointer(L);
  bind_open_pointer_transfers(L);
  bind_open_pointer_kernel(L);
}
