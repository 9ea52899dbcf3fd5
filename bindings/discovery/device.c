/* Device: the members that are not plain info queries, and sub-devices. */
#include "discovery/discovery.h"
#include "discovery/names.h"

#include <limits.h>
#include <stdlib.h>

static clobj_device *check_device(lua_State *L) { return bind_check(L, 1, CLOBJ_CLASS_DEVICE); }

static int device_label(lua_State *L) {
  lua_pushstring(L, clobj_device_facts_of(check_device(L))->name);
  return 1;
}

static int device_platform(lua_State *L) {
  bind_push(L, clobj_device_platform(check_device(L)));
  return 1;
}

static int device_parent(lua_State *L) {
  bind_push(L, clobj_device_parent(check_device(L)));
  return 1;
}

static int device_number(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)clobj_device_facts_of(check_device(L))->number);
  return 1;
}

/* A device may have several types. This is the one with the lowest bit, apart from "default". */
static int device_type(lua_State *L) {
  cl_device_type types = clobj_device_facts_of(check_device(L))->type & ~CL_DEVICE_TYPE_DEFAULT;
  cl_device_type lowest_bit = types & -types;
  bind_push_enum(L, CLOBJ_NAMES_DEVICE_TYPE, types ? lowest_bit : CL_DEVICE_TYPE_DEFAULT);
  return 1;
}

static int device_types(lua_State *L) {
  bind_push_flags(L, CLOBJ_NAMES_DEVICE_TYPE, clobj_device_facts_of(check_device(L))->type);
  return 1;
}

static int device_is_simulator(lua_State *L) {
  lua_pushboolean(L, clobj_device_facts_of(check_device(L))->simulator);
  return 1;
}

static int device_version_number(lua_State *L) {
  lua_pushnumber(L, clobj_device_facts_of(check_device(L))->version / 100.0);
  return 1;
}

static int device_has_extension(lua_State *L) {
  clobj_device *device = check_device(L);
  lua_pushboolean(L, clobj_device_has_extension(device, bind_string(L, 2, "the extension")));
  return 1;
}

static int device_and_host_timer(lua_State *L) {
  cl_ulong device_time, host_time;
  BIND_TRY(L, clobj_device_timers(check_device(L), &device_time, &host_time, &error));
  lua_pushinteger(L, (lua_Integer)device_time);
  lua_pushinteger(L, (lua_Integer)host_time);
  return 2;
}

static int device_host_timer(lua_State *L) {
  cl_ulong host_time;
  BIND_TRY(L, clobj_device_timers(check_device(L), NULL, &host_time, &error));
  lua_pushinteger(L, (lua_Integer)host_time);
  return 1;
}

/* Sub-devices that have been made. A userdata owns them, so that a Lua error cannot leak them. */
typedef struct sub_devices {
  clobj_device **devices;
  size_t count;
} sub_devices;

static int release_sub_devices(lua_State *L) {
  sub_devices *owned = lua_touserdata(L, 1);
  while (owned->count)
    clobj_release(owned->devices[--owned->count]);
  free(owned->devices);
  owned->devices = NULL;
  return 0;
}

static int partition(lua_State *L, const cl_device_partition_property *properties) {
  static const luaL_Reg closers[] = {
      {"__close", release_sub_devices}, {"__gc", release_sub_devices}, {NULL, NULL}};

  sub_devices *owned = lua_newuserdatauv(L, sizeof *owned, 0);
  *owned = (sub_devices){0};
  if (luaL_newmetatable(L, "opencl.sub_devices"))
    luaL_setfuncs(L, closers, 0);
  lua_setmetatable(L, -2);
  lua_toclose(L, -1);

  BIND_TRY(L, clobj_device_partition(check_device(L), properties, &owned->devices, &owned->count,
                                     &error));
  lua_createtable(L, (int)owned->count, 0);
  for (size_t i = 0; i < owned->count; i++) {
    bind_push(L, owned->devices[i]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

static cl_device_partition_property check_units(lua_State *L, int index) {
  lua_Integer units = bind_integer(L, index, "a count of compute units");
  if (units < 1 || units > INT_MAX)
    bind_fail(L, CLOBJ_ERROR_VALUE, "a sub-device cannot have %lld compute units", units);
  return (cl_device_partition_property)units;
}

static int device_partition_equally(lua_State *L) {
  check_device(L);
  cl_device_partition_property units = lua_isnoneornil(L, 2) ? 1 : check_units(L, 2);
  return partition(L, (cl_device_partition_property[]){CL_DEVICE_PARTITION_EQUALLY, units, 0});
}

static int device_partition_by_counts(lua_State *L) {
  check_device(L);
  size_t count = bind_list(L, 2, "the counts");
  if (count < 1 || count > USHRT_MAX)
    bind_fail(L, CLOBJ_ERROR_VALUE, "a device cannot be divided into %zu sub-devices", count);

  /* The list holds the scheme, the counts, the end of the counts, and the end of the list. */
  cl_device_partition_property *list = lua_newuserdatauv(L, (count + 3) * sizeof *list, 0);
  list[0] = CL_DEVICE_PARTITION_BY_COUNTS;
  for (size_t i = 1; i <= count; i++) {
    lua_rawgeti(L, 2, (lua_Integer)i);
    list[i] = check_units(L, -1);
    lua_pop(L, 1);
  }
  list[count + 1] = CL_DEVICE_PARTITION_BY_COUNTS_LIST_END;
  list[count + 2] = 0;
  return partition(L, list);
}

static int device_partition_by_affinity_domain(lua_State *L) {
  check_device(L);
  cl_ulong domain = lua_isnoneornil(L, 2)
                        ? CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE
                        : bind_enum(L, 2, CLOBJ_NAMES_AFFINITY_DOMAIN, "the domain");
  return partition(L, (cl_device_partition_property[]){CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN,
                                                       (cl_device_partition_property)domain, 0});
}

void bind_open_device(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"has_extension", device_has_extension},
      {"get_device_and_host_timer", device_and_host_timer},
      {"get_host_timer", device_host_timer},
      {"partition_equally", device_partition_equally},
      {"partition_by_counts", device_partition_by_counts},
      {"partition_by_affinity_domain", device_partition_by_affinity_domain},
      {NULL, NULL}};
  static const luaL_Reg fields[] = {{"platform", device_platform},
                                    {"parent_device", device_parent},
                                    {"number", device_number},
                                    {"type", device_type},
                                    {"types", device_types},
                                    {"is_simulator", device_is_simulator},
                                    {"version_number", device_version_number},
                                    {NULL, NULL}};
  static const bind_class class = {
      .id = CLOBJ_CLASS_DEVICE, .methods = methods, .fields = fields, .label = device_label};

  bind_define(L, &class);
}
