/* A minimal host. It gives a script its own queue and buffer, and takes a new buffer back.
 *   cc host.c $(pkg-config --cflags --libs clobj-lua) -o host */
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS 1
#include <clobj/clobj.h>
#include <clobj/lua.h>

#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>

static const char script[] = "local queue, x = ...\n"
                             "local program = queue.context:create_program_with_source([[\n"
                             "  kernel void square(global float *y, global const float *x) {\n"
                             "    size_t i = get_global_id(0);\n"
                             "    y[i] = x[i] * x[i];\n"
                             "  }]]):build()\n"
                             "local y = queue.context:create_buffer('float', #x)\n"
                             "program.square(queue, #x, y, x)\n"
                             "return y\n";

/* The caller releases the result, which is NULL where the script has failed. */
static cl_mem run_script(cl_command_queue queue, cl_mem x) {
  lua_State *L = luaL_newstate();
  if (!L)
    return NULL;
  luaL_openlibs(L);
  clobj_lua_open(L);
  clobj_owner_hooks(clobj_lua_owner(L))->print = clobj_lua_print_stdio;

  cl_mem y = NULL;
  luaL_loadstring(L, script);
  clobj_lua_push_queue(L, queue);
  clobj_lua_push_typed_buffer(L, x, "float");
  if (lua_pcall(L, 2, 1, 0) == LUA_OK)
    y = clobj_lua_check_buffer(L, -1);
  else
    fprintf(stderr, "%s\n", luaL_tolstring(L, -1, NULL));

  /* Closing the state releases the script's reference, so take one of our own. */
  if (y)
    clRetainMemObject(y);
  lua_close(L);
  return y;
}

int main(void) {
  clobj_device *chosen;
  clobj_error error;
  if (clobj_device_default(&chosen, &error) != CLOBJ_OK) {
    fprintf(stderr, "%s\n", error.message);
    return 1;
  }

  float values[] = {1, 2, 3, 4};
  cl_device_id device = (cl_device_id)clobj_handle(chosen);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_mem x = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);

  cl_mem y = run_script(queue, x);
  if (!y || clEnqueueReadBuffer(queue, y, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL))
    return 1;
  printf("%g %g %g %g\n", values[0], values[1], values[2], values[3]);

  clReleaseMemObject(y);
  clReleaseMemObject(x);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return 0;
}
