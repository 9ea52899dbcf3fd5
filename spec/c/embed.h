/* What the embedding tests' hosts share. */
#ifndef SPEC_EMBED_H
#define SPEC_EMBED_H

#include <clobj/clobj.h>
#include <clobj/lua.h>

#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) expect(condition, #condition, __LINE__)

static inline void expect(bool holds, const char *what, int line) {
  if (holds)
    return;
  fprintf(stderr, "line %d: %s\n", line, what);
  _Exit(1);
}

/* A state with only the libraries that docs/embedding.md asks for, and `cl`. */
static inline lua_State *open_state(void) {
  static const luaL_Reg libraries[] = {{LUA_GNAME, luaopen_base},
                                       {LUA_LOADLIBNAME, luaopen_package},
                                       {LUA_STRLIBNAME, luaopen_string},
                                       {LUA_TABLIBNAME, luaopen_table},
                                       {LUA_MATHLIBNAME, luaopen_math}};
  lua_State *L = luaL_newstate();
  EXPECT(L);
  for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++)
    luaL_requiref(L, libraries[i].name, libraries[i].func, 1);
  lua_settop(L, 0);
  clobj_lua_open(L);
  EXPECT(!luaL_dostring(L, "package.path, package.cpath = '', ''; cl = require 'opencl'"));
  return L;
}

/* Runs Lua source on the whole stack, which its results replace. */
#define RUN(L, source) run_source(L, source, __LINE__)

static inline void run_source(lua_State *L, const char *source, int line) {
  int arguments = lua_gettop(L);
  bool failed = luaL_loadstring(L, source) != LUA_OK;
  if (!failed) {
    lua_insert(L, 1);
    failed = lua_pcall(L, arguments, LUA_MULTRET, 0) != LUA_OK;
  }
  expect(!failed, failed ? luaL_tolstring(L, -1, NULL) : "", line);
}

/* The host's own objects, made with plain OpenCL. */
typedef struct host {
  cl_platform_id platform;
  cl_device_id device;
  cl_context context;
  cl_command_queue queue;
  cl_program program; /* has `add`, which adds a number to each int */
} host;

static inline host open_host(void) {
  const char *source = "kernel void add(global int *a, int n) { a[get_global_id(0)] += n; }";
  host self;
  EXPECT(!clGetPlatformIDs(1, &self.platform, NULL));
  EXPECT(!clGetDeviceIDs(self.platform, CL_DEVICE_TYPE_ALL, 1, &self.device, NULL));
  self.context = clCreateContext(NULL, 1, &self.device, NULL, NULL, NULL);
  self.queue = clCreateCommandQueue(self.context, self.device, 0, NULL);
  self.program = clCreateProgramWithSource(self.context, 1, &source, NULL, NULL);
  EXPECT(self.queue && !clBuildProgram(self.program, 0, NULL, "-cl-kernel-arg-info", NULL, NULL));
  return self;
}

static inline void close_host(host self) {
  clReleaseProgram(self.program);
  clReleaseCommandQueue(self.queue);
  clReleaseContext(self.context);
}

static inline cl_mem create_ints(host self) {
  cl_int values[] = {1, 2, 3, 4};
  return clCreateBuffer(self.context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
}

static inline cl_int last_int(host self, cl_mem buffer) {
  cl_int values[4];
  EXPECT(
      !clEnqueueReadBuffer(self.queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
  return values[3];
}

typedef struct scenario {
  const char *name;
  void (*run)(host self);
} scenario;

/* Runs the scenario that the command line names, from a list that ends with a NULL name. */
static inline int run_scenario(int argc, char **argv, const scenario *scenarios) {
  while (argc == 2 && scenarios->name && strcmp(scenarios->name, argv[1]) != 0)
    scenarios++;
  EXPECT(argc == 2 && scenarios->name);
  host self = open_host();
  scenarios->run(self);
  close_host(self);
  return 0;
}

#endif
