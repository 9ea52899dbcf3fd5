/* A function for each kind of result that an info query has. */
#include "discovery/info.h"

#include <stdio.h>
#include <string.h>

/* What clobj_query_run writes. The query's kind of result says which member. */
typedef union result_value {
  cl_uint uint;
  cl_int status;
  cl_ulong ulong;
  size_t size;
  cl_image_format format;
  cl_device_topology_amd topology;
  char *text;
  clobj_list list;
} result_value;

typedef struct result {
  const clobj_query *query;
  result_value value;
} result;

static void push_bool(lua_State *L, const result *answer) {
  lua_pushboolean(L, answer->value.uint != 0);
}
static void push_uint(lua_State *L, const result *answer) {
  lua_pushinteger(L, answer->value.uint);
}
static void push_text(lua_State *L, const result *answer) { lua_pushstring(L, answer->value.text); }

static void push_ulong(lua_State *L, const result *answer) {
  lua_pushinteger(L, (lua_Integer)answer->value.ulong);
}

static void push_size(lua_State *L, const result *answer) {
  lua_pushinteger(L, (lua_Integer)answer->value.size);
}

static void push_enum(lua_State *L, const result *answer) {
  bind_push_enum(L, answer->query->names, answer->value.uint);
}

static void push_status(lua_State *L, const result *answer) {
  bind_push_enum(L, answer->query->names, (cl_ulong)(cl_long)answer->value.status);
}

static void push_flags(lua_State *L, const result *answer) {
  bind_push_flags(L, answer->query->names, answer->value.ulong);
}

static void push_bytes(lua_State *L, const result *answer) {
  lua_pushlstring(L, answer->value.list.items, answer->value.list.count);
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

static void push_version(lua_State *L, const result *answer) {
  push_named_version(L, answer->value.uint, NULL);
}

void bind_push_image_format(lua_State *L, cl_image_format format) {
  lua_createtable(L, 0, 2);
  bind_push_enum(L, CLOBJ_NAMES_CHANNEL_ORDER, format.image_channel_order);
  lua_setfield(L, -2, "channel_order");
  bind_push_enum(L, CLOBJ_NAMES_CHANNEL_TYPE, format.image_channel_data_type);
  lua_setfield(L, -2, "channel_data_type");
}

static void push_format(lua_State *L, const result *answer) {
  bind_push_image_format(L, answer->value.format);
}

static void push_topology(lua_State *L, const result *answer) {
  char text[sizeof "ff:ff.255"] = "";
  if (answer->value.topology.raw.type == CL_DEVICE_TOPOLOGY_TYPE_PCIE_AMD)
    snprintf(text, sizeof text, "%02x:%02x.%u", (cl_uchar)answer->value.topology.pcie.bus,
             (cl_uchar)answer->value.topology.pcie.device,
             (cl_uchar)answer->value.topology.pcie.function);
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
static const void *only_item(lua_State *L, const result *answer) {
  if (answer->value.list.count == 0)
    bind_fail(L, CLOBJ_ERROR_OPENCL, "the driver's answer for %s is too short",
              answer->query->name);
  return answer->value.list.items;
}

static void push_pci_bus_info(lua_State *L, const result *answer) {
  const cl_device_pci_bus_info_khr *info = only_item(L, answer);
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

static void push_dot_product_acceleration(lua_State *L, const result *answer) {
  const cl_device_integer_dot_product_acceleration_properties_khr *properties =
      only_item(L, answer);
  lua_createtable(L, 0, 6);
  set_boolean(L, "signed_accelerated", properties->signed_accelerated);
  set_boolean(L, "unsigned_accelerated", properties->unsigned_accelerated);
  set_boolean(L, "mixed_signedness_accelerated", properties->mixed_signedness_accelerated);
  set_boolean(L, "accumulating_saturating_signed_accelerated",
              properties->accumulating_saturating_signed_accelerated);
  set_boolean(L, "accumulating_saturating_unsigned_accelerated",
              properties->accumulating_saturating_unsigned_accelerated);
  set_boolean(L, "accumulating_saturating_mixed_signedness_accelerated",
              properties->accumulating_saturating_mixed_signedness_accelerated);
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

static void push_uuid(lua_State *L, const result *answer) {
  const unsigned char *bytes = answer->value.list.items;
  char text[3 * CL_UUID_SIZE_KHR] = "", *end = text;
  for (size_t i = 0; i < answer->value.list.count && i < CL_UUID_SIZE_KHR; i++)
    end += sprintf(end, "%s%02x", starts_group(i, answer->value.list.count) ? "-" : "", bytes[i]);
  lua_pushstring(L, text);
}

/* Pops a value, and adds it to the list that is then on top of the stack. */
static void append(lua_State *L) { lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1); }

static void push_split(lua_State *L, const result *answer) {
  const char *separators = answer->query->result == CLOBJ_RESULT_WORDS ? " " : "; ";
  lua_newtable(L);

  const char *text = answer->value.text + strspn(answer->value.text, separators);
  while (*text) {
    size_t length = strcspn(text, separators);
    lua_pushlstring(L, text, length);
    append(L);
    text += length;
    text += strspn(text, separators);
  }
}

/* Pushes an item of a list of partition properties. Returns false for a 0, which only marks an end.
 */
static bool push_partition_item(lua_State *L, const result *answer, size_t i) {
  const intptr_t *properties = answer->value.list.items;
  if (properties[i] == 0)
    return false;

  /* A partition is one scheme, followed by that scheme's parameters. */
  if (answer->query->result == CLOBJ_RESULT_SCHEMES || i == 0)
    bind_push_enum(L, CLOBJ_NAMES_PARTITION, (cl_ulong)properties[i]);
  else if (properties[0] == CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN)
    bind_push_enum(L, CLOBJ_NAMES_AFFINITY_DOMAIN, (cl_ulong)properties[i]);
  else
    lua_pushinteger(L, properties[i]);
  return true;
}

/* Pushes an item of a list, or returns false for one that is left out. */
static bool push_item(lua_State *L, const result *answer, size_t i) {
  const void *items = answer->value.list.items;
  switch (answer->query->result) {
  case CLOBJ_RESULT_SIZES:
    lua_pushinteger(L, (lua_Integer)((const size_t *)items)[i]);
    return true;
  case CLOBJ_RESULT_ULONGS:
    lua_pushinteger(L, (lua_Integer)((const cl_ulong *)items)[i]);
    return true;
  case CLOBJ_RESULT_UINTS:
    lua_pushinteger(L, ((const cl_uint *)items)[i]);
    return true;
  case CLOBJ_RESULT_PROPERTIES:
    lua_pushinteger(L, ((const intptr_t *)items)[i]);
    return true;
  case CLOBJ_RESULT_ENUMS:
    bind_push_enum(L, answer->query->names, ((const cl_uint *)items)[i]);
    return true;
  case CLOBJ_RESULT_STRINGS:
    lua_pushstring(L, ((const char *const *)items)[i]);
    return true;
  case CLOBJ_RESULT_QUEUE_FAMILIES:
    push_queue_family(L, (const cl_queue_family_properties_intel *)items + i);
    return true;
  case CLOBJ_RESULT_VERSIONS:
    push_named_version(L, ((const cl_name_version *)items)[i].version,
                       ((const cl_name_version *)items)[i].name);
    return true;
  default:
    return push_partition_item(L, answer, i);
  }
}

static void push_list(lua_State *L, const result *answer) {
  lua_newtable(L);
  for (size_t i = 0; i < answer->value.list.count; i++)
    if (push_item(L, answer, i))
      append(L);
}

/* What a result holds that has to be freed. */
typedef enum { FREE_NOTHING, FREE_TEXT, FREE_LIST } allocation;

/* The kinds of result that Lua sees. Handles have no row. */
static const struct {
  void (*push)(lua_State *L, const result *answer);
  const char *type; /* The type's name in LuaCATS annotations */
  allocation frees;
} kinds[CLOBJ_RESULT_COUNT] = {
    [CLOBJ_RESULT_BOOL] = {push_bool, "boolean", FREE_NOTHING},
    [CLOBJ_RESULT_UINT] = {push_uint, "integer", FREE_NOTHING},
    [CLOBJ_RESULT_ULONG] = {push_ulong, "integer", FREE_NOTHING},
    [CLOBJ_RESULT_SIZE] = {push_size, "integer", FREE_NOTHING},
    [CLOBJ_RESULT_ENUM] = {push_enum, "string", FREE_NOTHING},
    [CLOBJ_RESULT_STATUS] = {push_status, "string|integer", FREE_NOTHING},
    [CLOBJ_RESULT_FLAGS] = {push_flags, "opencl.Flags", FREE_NOTHING},
    [CLOBJ_RESULT_VERSION] = {push_version, "opencl.Version", FREE_NOTHING},
    [CLOBJ_RESULT_FORMAT] = {push_format, "opencl.ImageFormat", FREE_NOTHING},
    [CLOBJ_RESULT_TOPOLOGY] = {push_topology, "string", FREE_NOTHING},
    [CLOBJ_RESULT_TEXT] = {push_text, "string", FREE_TEXT},
    [CLOBJ_RESULT_WORDS] = {push_split, "string[]", FREE_TEXT},
    [CLOBJ_RESULT_ITEMS] = {push_split, "string[]", FREE_TEXT},
    [CLOBJ_RESULT_BYTES] = {push_bytes, "string", FREE_LIST},
    [CLOBJ_RESULT_UUID] = {push_uuid, "string", FREE_LIST},
    [CLOBJ_RESULT_SIZES] = {push_list, "integer[]", FREE_LIST},
    [CLOBJ_RESULT_ULONGS] = {push_list, "integer[]", FREE_LIST},
    [CLOBJ_RESULT_PROPERTIES] = {push_list, "integer[]", FREE_LIST},
    [CLOBJ_RESULT_SCHEMES] = {push_list, "string[]", FREE_LIST},
    [CLOBJ_RESULT_PARTITION] = {push_list, "(string|integer)[]", FREE_LIST},
    [CLOBJ_RESULT_VERSIONS] = {push_list, "opencl.Version[]", FREE_LIST},
    [CLOBJ_RESULT_UINTS] = {push_list, "integer[]", FREE_LIST},
    [CLOBJ_RESULT_ENUMS] = {push_list, "(string|integer)[]", FREE_LIST},
    [CLOBJ_RESULT_STRINGS] = {push_list, "string[]", FREE_LIST},
    [CLOBJ_RESULT_PCI_BUS_INFO] = {push_pci_bus_info, "opencl.PciBusInfo", FREE_LIST},
    [CLOBJ_RESULT_DOT_PRODUCT_ACCELERATION] = {push_dot_product_acceleration,
                                               "opencl.DotProductAcceleration", FREE_LIST},
    [CLOBJ_RESULT_QUEUE_FAMILIES] = {push_list, "opencl.QueueFamily[]", FREE_LIST}};

const char *bind_query_type(const clobj_query *query) { return kinds[query->result].type; }

void bind_push_query(lua_State *L, const clobj_query *query, const void *object,
                     const clobj_device *device) {
  allocation frees = kinds[query->result].frees;
  void **memory = frees == FREE_NOTHING ? NULL : bind_auto_free(L);

  result answer = {.query = query};
  BIND_TRY(L, clobj_query_run(query, object, device, &answer.value, &error));
  if (memory)
    *memory = frees == FREE_LIST ? answer.value.list.items : answer.value.text;
  kinds[query->result].push(L, &answer);
}
