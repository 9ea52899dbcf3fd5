/* A function for each kind of result that an info query has. */
#include "discovery/info.h"

#include <stdio.h>
#include <string.h>

typedef union reply {
  cl_uint uint;
  cl_int status;
  cl_ulong ulong;
  size_t size;
  cl_image_format format;
  cl_device_topology_amd topology;
  char *text;
  clobj_list list;
} reply;

typedef struct result {
  const clobj_query *query;
  reply is;
} result;

static void push_bool(lua_State *L, const result *it) { lua_pushboolean(L, it->is.uint != 0); }
static void push_uint(lua_State *L, const result *it) { lua_pushinteger(L, it->is.uint); }
static void push_text(lua_State *L, const result *it) { lua_pushstring(L, it->is.text); }

static void push_ulong(lua_State *L, const result *it) {
  lua_pushinteger(L, (lua_Integer)it->is.ulong);
}

static void push_size(lua_State *L, const result *it) {
  lua_pushinteger(L, (lua_Integer)it->is.size);
}

static void push_enum(lua_State *L, const result *it) {
  bind_push_enum(L, it->query->names, it->is.uint);
}

static void push_status(lua_State *L, const result *it) {
  bind_push_enum(L, it->query->names, (cl_ulong)(cl_long)it->is.status);
}

static void push_flags(lua_State *L, const result *it) {
  bind_push_flags(L, it->query->names, it->is.ulong);
}

static void push_bytes(lua_State *L, const result *it) {
  lua_pushlstring(L, it->is.list.items, it->is.list.count);
}

static void set_integer(lua_State *L, const char *key, lua_Integer value) {
  lua_pushinteger(L, value);
  lua_setfield(L, -2, key);
}

/* Gives the table on top the metatable of that name, which only says how it prints. */
static void set_tostring(lua_State *L, const char *name, lua_CFunction tostring) {
  if (luaL_newmetatable(L, name)) {
    lua_pushcfunction(L, tostring);
    lua_setfield(L, -2, "__tostring");
  }
  lua_setmetatable(L, -2);
}

static int version_tostring(lua_State *L) {
  const char *name = bind_option_string(L, 1, "name", NULL);
  lua_pushfstring(L, "%s%s%I.%I.%I", name ? name : "", name ? " " : "",
                  (lua_Integer)bind_option_size(L, 1, "major", 0),
                  (lua_Integer)bind_option_size(L, 1, "minor", 0),
                  (lua_Integer)bind_option_size(L, 1, "patch", 0));
  return 1;
}

static void push_named_version(lua_State *L, cl_version version, const char *name) {
  lua_createtable(L, 0, 4);
  set_integer(L, "major", CL_VERSION_MAJOR(version));
  set_integer(L, "minor", CL_VERSION_MINOR(version));
  set_integer(L, "patch", CL_VERSION_PATCH(version));
  if (name) {
    lua_pushlstring(L, name, strnlen(name, CL_NAME_VERSION_MAX_NAME_SIZE));
    lua_setfield(L, -2, "name");
  }
  set_tostring(L, "opencl.Version", version_tostring);
}

static void push_version(lua_State *L, const result *it) {
  push_named_version(L, it->is.uint, NULL);
}

void bind_push_image_format(lua_State *L, cl_image_format format) {
  lua_createtable(L, 0, 2);
  bind_push_enum(L, CLOBJ_NAMES_CHANNEL_ORDER, format.image_channel_order);
  lua_setfield(L, -2, "channel_order");
  bind_push_enum(L, CLOBJ_NAMES_CHANNEL_TYPE, format.image_channel_data_type);
  lua_setfield(L, -2, "channel_data_type");
}

static void push_format(lua_State *L, const result *it) {
  bind_push_image_format(L, it->is.format);
}

static void push_topology(lua_State *L, const result *it) {
  char text[sizeof "ff:ff.255"] = "";
  if (it->is.topology.raw.type == CL_DEVICE_TOPOLOGY_TYPE_PCIE_AMD)
    snprintf(text, sizeof text, "%02x:%02x.%u", (cl_uchar)it->is.topology.pcie.bus,
             (cl_uchar)it->is.topology.pcie.device, (cl_uchar)it->is.topology.pcie.function);
  lua_pushstring(L, text);
}

static int pci_bus_info_tostring(lua_State *L) {
  char text[64];
  snprintf(text, sizeof text, "%04x:%02x:%02x.%x",
           (unsigned)bind_option_size(L, 1, "pci_domain", 0),
           (unsigned)bind_option_size(L, 1, "pci_bus", 0),
           (unsigned)bind_option_size(L, 1, "pci_device", 0),
           (unsigned)bind_option_size(L, 1, "pci_function", 0));
  lua_pushstring(L, text);
  return 1;
}

/* The result of a query whose list holds one struct. */
static const void *only_item(lua_State *L, const result *it) {
  if (it->is.list.count == 0)
    bind_fail(L, CLOBJ_ERROR_OPENCL, "the driver's answer for %s is too short", it->query->name);
  return it->is.list.items;
}

static void push_pci_bus_info(lua_State *L, const result *it) {
  const cl_device_pci_bus_info_khr *info = only_item(L, it);
  lua_createtable(L, 0, 4);
  set_integer(L, "pci_domain", info->pci_domain);
  set_integer(L, "pci_bus", info->pci_bus);
  set_integer(L, "pci_device", info->pci_device);
  set_integer(L, "pci_function", info->pci_function);
  set_tostring(L, "opencl.PciBusInfo", pci_bus_info_tostring);
}

static void set_boolean(lua_State *L, const char *key, cl_bool value) {
  lua_pushboolean(L, value != CL_FALSE);
  lua_setfield(L, -2, key);
}

static void push_dot_product_acceleration(lua_State *L, const result *it) {
  const cl_device_integer_dot_product_acceleration_properties_khr *fast = only_item(L, it);
  lua_createtable(L, 0, 6);
  set_boolean(L, "signed_accelerated", fast->signed_accelerated);
  set_boolean(L, "unsigned_accelerated", fast->unsigned_accelerated);
  set_boolean(L, "mixed_signedness_accelerated", fast->mixed_signedness_accelerated);
  set_boolean(L, "accumulating_saturating_signed_accelerated",
              fast->accumulating_saturating_signed_accelerated);
  set_boolean(L, "accumulating_saturating_unsigned_accelerated",
              fast->accumulating_saturating_unsigned_accelerated);
  set_boolean(L, "accumulating_saturating_mixed_signedness_accelerated",
              fast->accumulating_saturating_mixed_signedness_accelerated);
}

static void push_queue_family(lua_State *L, const cl_queue_family_properties_intel *family) {
  lua_createtable(L, 0, 4);
  lua_pushlstring(L, family->name, strnlen(family->name, sizeof family->name));
  lua_setfield(L, -2, "name");
  set_integer(L, "count", family->count);
  set_integer(L, "capabilities", (lua_Integer)family->capabilities);
  bind_push_flags(L, CLOBJ_NAMES_QUEUE_PROPERTIES, family->properties);
  lua_setfield(L, -2, "properties");
}

/* A UUID's bytes are written in groups of 4, 2, 2, 2 and 6, and a LUID's in groups of 2 and 6. */
static bool starts_group(size_t byte, size_t size) {
  if (size == CL_LUID_SIZE_KHR)
    return byte == 2;
  return byte >= 4 && byte <= 10 && byte % 2 == 0;
}

static void push_uuid(lua_State *L, const result *it) {
  const unsigned char *bytes = it->is.list.items;
  char text[3 * CL_UUID_SIZE_KHR] = "", *end = text;
  for (size_t i = 0; i < it->is.list.count && i < CL_UUID_SIZE_KHR; i++)
    end += sprintf(end, "%s%02x", starts_group(i, it->is.list.count) ? "-" : "", bytes[i]);
  lua_pushstring(L, text);
}

static void append(lua_State *L) { lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1); }

static void push_split(lua_State *L, const result *it) {
  const char *between = it->query->result == CLOBJ_RESULT_WORDS ? " " : "; ";
  lua_newtable(L);
  for (const char *text = it->is.text; *(text += strspn(text, between));) {
    size_t length = strcspn(text, between);
    lua_pushlstring(L, text, length);
    append(L);
    text += length;
  }
}

/* Pushes an item of a list, or returns false for one that only marks an end. */
static bool push_item(lua_State *L, const result *it, size_t i) {
  const void *items = it->is.list.items;
  const intptr_t *properties = items;
  clobj_result kind = it->query->result;
  if (kind == CLOBJ_RESULT_SIZES)
    lua_pushinteger(L, (lua_Integer)((const size_t *)items)[i]);
  else if (kind == CLOBJ_RESULT_ULONGS)
    lua_pushinteger(L, (lua_Integer)((const cl_ulong *)items)[i]);
  else if (kind == CLOBJ_RESULT_UINTS)
    lua_pushinteger(L, ((const cl_uint *)items)[i]);
  else if (kind == CLOBJ_RESULT_ENUMS)
    bind_push_enum(L, it->query->names, ((const cl_uint *)items)[i]);
  else if (kind == CLOBJ_RESULT_STRINGS)
    lua_pushstring(L, ((const char *const *)items)[i]);
  else if (kind == CLOBJ_RESULT_QUEUE_FAMILIES)
    push_queue_family(L, (const cl_queue_family_properties_intel *)items + i);
  else if (kind == CLOBJ_RESULT_VERSIONS)
    push_named_version(L, ((const cl_name_version *)items)[i].version,
                       ((const cl_name_version *)items)[i].name);
  else if (kind != CLOBJ_RESULT_PROPERTIES && properties[i] == 0)
    return false;
  else if (kind == CLOBJ_RESULT_SCHEMES || (kind == CLOBJ_RESULT_PARTITION && i == 0))
    bind_push_enum(L, CLOBJ_NAMES_PARTITION, (cl_ulong)properties[i]);
  else if (kind == CLOBJ_RESULT_PARTITION && *properties == CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN)
    bind_push_enum(L, CLOBJ_NAMES_AFFINITY_DOMAIN, (cl_ulong)properties[i]);
  else
    lua_pushinteger(L, properties[i]);
  return true;
}

static void push_list(lua_State *L, const result *it) {
  lua_newtable(L);
  for (size_t i = 0; i < it->is.list.count; i++)
    if (push_item(L, it, i))
      append(L);
}

static const struct {
  void (*push)(lua_State *L, const result *it);
  const char *type;
} kinds[CLOBJ_RESULT_COUNT] = {
    [CLOBJ_RESULT_BOOL] = {push_bool, "boolean"},
    [CLOBJ_RESULT_UINT] = {push_uint, "integer"},
    [CLOBJ_RESULT_ULONG] = {push_ulong, "integer"},
    [CLOBJ_RESULT_SIZE] = {push_size, "integer"},
    [CLOBJ_RESULT_ENUM] = {push_enum, "string"},
    [CLOBJ_RESULT_STATUS] = {push_status, "string|integer"},
    [CLOBJ_RESULT_FLAGS] = {push_flags, "opencl.Flags"},
    [CLOBJ_RESULT_VERSION] = {push_version, "opencl.Version"},
    [CLOBJ_RESULT_FORMAT] = {push_format, "opencl.ImageFormat"},
    [CLOBJ_RESULT_TOPOLOGY] = {push_topology, "string"},
    [CLOBJ_RESULT_TEXT] = {push_text, "string"},
    [CLOBJ_RESULT_WORDS] = {push_split, "string[]"},
    [CLOBJ_RESULT_ITEMS] = {push_split, "string[]"},
    [CLOBJ_RESULT_BYTES] = {push_bytes, "string"},
    [CLOBJ_RESULT_UUID] = {push_uuid, "string"},
    [CLOBJ_RESULT_SIZES] = {push_list, "integer[]"},
    [CLOBJ_RESULT_ULONGS] = {push_list, "integer[]"},
    [CLOBJ_RESULT_PROPERTIES] = {push_list, "integer[]"},
    [CLOBJ_RESULT_SCHEMES] = {push_list, "string[]"},
    [CLOBJ_RESULT_PARTITION] = {push_list, "(string|integer)[]"},
    [CLOBJ_RESULT_VERSIONS] = {push_list, "opencl.Version[]"},
    [CLOBJ_RESULT_UINTS] = {push_list, "integer[]"},
    [CLOBJ_RESULT_ENUMS] = {push_list, "(string|integer)[]"},
    [CLOBJ_RESULT_STRINGS] = {push_list, "string[]"},
    [CLOBJ_RESULT_PCI_BUS_INFO] = {push_pci_bus_info, "opencl.PciBusInfo"},
    [CLOBJ_RESULT_DOT_PRODUCT_ACCELERATION] = {push_dot_product_acceleration,
                                               "opencl.DotProductAcceleration"},
    [CLOBJ_RESULT_QUEUE_FAMILIES] = {push_list, "opencl.QueueFamily[]"}};

const char *bind_query_type(const clobj_query *query) { return kinds[query->result].type; }

void bind_push_query(lua_State *L, const clobj_query *query, const void *object,
                     const clobj_device *device) {
  void **held = query->result >= CLOBJ_RESULT_TEXT ? bind_guard(L) : NULL;
  result it = {.query = query};
  BIND_TRY(L, clobj_query_run(query, object, device, &it.is, &error));
  if (held)
    *held = query->result >= CLOBJ_RESULT_BYTES ? it.is.list.items : it.is.text;
  kinds[query->result].push(L, &it);
}
