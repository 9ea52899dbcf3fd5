/* Adds the object model to opencl.core. A class must be defined before a file adds members to it.
 */
#include "object/objects.h"

void bind_open_objects(lua_State *L) {
  bind_open_context(L);
  bind_open_queue(L);
  bind_open_event(L);
  bind_open_buffer(L);
  bind_open_buffer_transfers(L);

  bind_open_program(L);
  bind_open_kernel(L);
  bind_open_checks(L);
  bind_open_kernel_queries(L);
  bind_open_arguments(L);
  bind_open_arg(L);
  bind_open_launch(L);
  bind_open_pool(L);
  bind_open_lending(L);
  bind_open_numerics(L);

  bind_open_image(L);
  bind_open_image_transfers(L);
  bind_open_sampler(L);
  bind_open_pipe(L);
  bind_open_pointer(L);
  bind_open_pointer_transfers(L);
  bind_open_pointer_kernel(L);
}
