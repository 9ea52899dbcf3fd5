/* Worker: a process that runs kernels, so that a crash or a hang cannot harm the caller. */
#include "isolation/isolation.h"
#include "isolation/request.h"

static double optional_timeout(lua_State *L, int index) {
  if (lua_isnoneornil(L, index))
    return CLOBJ_NO_TIMEOUT;
  lua_Number seconds = bind_number(L, index, "the timeout");
  /* A deadline that has passed gives a negative time, which libclobj would take for no timeout. */
  return seconds > 0 ? seconds : 0;
}

static int core_create_worker(lua_State *L) {
  lua_settop(L, 1);
  bind_options(L, 1, BIND_KEYS("cache", "program"));
  lua_getfield(L, LUA_REGISTRYINDEX, BIND_WORKER_KEY);
  const char *default_program = lua_tostring(L, -1);
  clobj_worker_options options = {.program = bind_option_string(L, 1, "program", default_program),
                                  .no_cache = !bind_option_boolean(L, 1, "cache", true)};

  clobj_owner *owner = bind_owner(L);
  BIND_TRY(L, clobj_worker_create(owner, &options, bind_new(L, CLOBJ_CLASS_WORKER), &error));
  bind_intern(L, -1);
  return 1;
}

static int core_wait_workers(lua_State *L) {
  lua_settop(L, 2);
  double timeout = optional_timeout(L, 2);
  size_t count;
  clobj_worker **workers = bind_objects(L, 1, CLOBJ_CLASS_WORKER, &count, "the workers");
  clobj_worker *ready;
  BIND_TRY(L, clobj_worker_wait(workers, count, timeout, &ready, &error));
  bind_push(L, ready);
  return 1;
}

static clobj_worker *check_worker(lua_State *L) { return bind_check(L, 1, CLOBJ_CLASS_WORKER); }

static int worker_set_variable(lua_State *L) {
  const char *name = bind_string(L, 2, "the name"), *value = bind_string(L, 3, "the value");
  BIND_TRY(L, clobj_worker_set_variable(check_worker(L), name, value, &error));
  return 0;
}

static int worker_start(lua_State *L) {
  BIND_TRY(L, clobj_worker_start(check_worker(L), &error));
  return 0;
}

static int worker_stop(lua_State *L) {
  clobj_worker_stop(check_worker(L));
  return 0;
}

static int worker_send(lua_State *L) {
  lua_settop(L, 3);
  clobj_worker *worker = check_worker(L);
  bind_send_request(L, worker, 2, optional_timeout(L, 3));
  return 0;
}

static int worker_receive(lua_State *L) {
  clobj_reply *reply;
  BIND_TRY(L, clobj_worker_receive(check_worker(L), &reply, &error));
  bind_push_reply(L, reply);
  return 1;
}

static int worker_busy(lua_State *L) {
  lua_pushboolean(L, clobj_worker_busy(check_worker(L)));
  return 1;
}

static int worker_starts(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)clobj_worker_starts(check_worker(L)));
  return 1;
}

void bind_open_isolation(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"create_worker", core_create_worker}, {"wait_workers", core_wait_workers}, {NULL, NULL}};
  static const luaL_Reg methods[] = {{"set_variable", worker_set_variable},
                                     {"start", worker_start},
                                     {"stop", worker_stop},
                                     {"send", worker_send},
                                     {"receive", worker_receive},
                                     {NULL, NULL}};
  static const luaL_Reg fields[] = {{"busy", worker_busy}, {"starts", worker_starts}, {NULL, NULL}};
  static const bind_class class = {.id = CLOBJ_CLASS_WORKER, .methods = methods, .fields = fields};

  luaL_setfuncs(L, functions, 0);
  bind_define(L, &class);
}
