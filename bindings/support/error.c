/* The one type of error that the modules raise. */
#include "support/bind.h"
#include "support/bundle.h"

#include <clobj/checks.h>

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ERROR_TYPE "OpenCL::Error"

/* Pushes "file:line" of the nearest caller outside our own Lua modules, or nil. */
static void push_caller(lua_State *L) {
  lua_Debug frame;
  for (int level = 0; lua_getstack(L, level, &frame); level++) {
    lua_getinfo(L, "Sl", &frame);
    if (frame.currentline > 0 &&
        strncmp(frame.source, BIND_CHUNK_PREFIX, strlen(BIND_CHUNK_PREFIX)) != 0) {
      lua_pushfstring(L, "%s:%d", frame.short_src, frame.currentline);
      return;
    }
  }
  lua_pushnil(L);
}

static int error_tostring(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  /* A fault's message begins with its place in the kernel, which matters more than the wait's. */
  bool is_fault = lua_getfield(L, 1, "fault") != LUA_TNIL;
  lua_getfield(L, 1, "message");
  const char *message = luaL_tolstring(L, -1, NULL);
  if (lua_getfield(L, 1, "where") == LUA_TSTRING && !is_fault)
    lua_pushfstring(L, "%s: %s", lua_tostring(L, -1), message);
  else
    lua_pop(L, 1);
  return 1;
}

static int error_concat(lua_State *L) {
  luaL_tolstring(L, 1, NULL);
  luaL_tolstring(L, 2, NULL);
  lua_concat(L, 2);
  return 1;
}

static void push_metatable(lua_State *L) {
  static const luaL_Reg metamethods[] = {
      {"__tostring", error_tostring}, {"__concat", error_concat}, {NULL, NULL}};

  if (luaL_newmetatable(L, ERROR_TYPE))
    luaL_setfuncs(L, metamethods, 0);
}

/* Makes the table on top of the stack an error. */
static void finish_error(lua_State *L) {
  push_caller(L);
  lua_setfield(L, -2, "where");
  push_metatable(L);
  lua_setmetatable(L, -2);
}

static void set_text(lua_State *L, const char *key, const char *text) {
  lua_pushstring(L, text);
  lua_setfield(L, -2, key);
}

static void set_integer(lua_State *L, const char *key, lua_Integer value) {
  lua_pushinteger(L, value);
  lua_setfield(L, -2, key);
}

static void set_boolean(lua_State *L, const char *key, bool value) {
  lua_pushboolean(L, value);
  lua_setfield(L, -2, key);
}

static void set_work_item(lua_State *L, const char *key, const size_t id[3], unsigned dimensions) {
  lua_createtable(L, (int)dimensions, 0);
  for (unsigned i = 0; i < dimensions; i++) {
    lua_pushinteger(L, (lua_Integer)id[i]);
    lua_rawseti(L, -2, i + 1);
  }
  lua_setfield(L, -2, key);
}

static void add_fault(lua_State *L, const clobj_fault *fault) {
  set_text(L, "fault", clobj_fault_kind_name(fault->kind));
  set_text(L, "kernel", fault->kernel);
  set_text(L, "file", fault->file);
  set_integer(L, "line", fault->line);
  set_work_item(L, "work_item", fault->work_item, fault->dimensions);
  if (!fault->name)
    return;

  set_text(L, "name", fault->name);
  set_integer(L, "index", fault->index);
  set_boolean(L, "write", fault->write);
  if (fault->kind != CLOBJ_FAULT_DATA_RACE) {
    set_integer(L, "size", (lua_Integer)fault->size);
    return;
  }

  set_text(L, "space", fault->space);
  set_text(L, "other_file", fault->other_file);
  set_integer(L, "other_line", fault->other_line);
  set_work_item(L, "other_work_item", fault->other_work_item, fault->dimensions);
  set_boolean(L, "other_write", fault->other_write);
}

static int build_error(lua_State *L) {
  const clobj_error *error = lua_touserdata(L, 1);
  lua_createtable(L, 0, 4);
  lua_pushstring(L, clobj_status_name(error->kind));
  lua_setfield(L, -2, "kind");
  lua_pushstring(L, error->message);
  lua_setfield(L, -2, "message");
  lua_pushstring(L, error->log);
  lua_setfield(L, -2, "log");

  if (error->code) {
    lua_pushinteger(L, error->code);
    lua_setfield(L, -2, "code");
    lua_pushstring(L, clobj_code_name(error->code));
    lua_setfield(L, -2, "name");
  }
  if (error->status) {
    lua_pushinteger(L, error->status);
    lua_setfield(L, -2, "status");
  }
  if (error->kind == CLOBJ_ERROR_FAULT)
    add_fault(L, clobj_last_fault());

  finish_error(L);
  return 1;
}

/* The value is built in a protected call, so that the log is freed even if Lua runs out of memory.
 */
void bind_push_error(lua_State *L, clobj_error *error) {
  lua_pushcfunction(L, build_error);
  lua_pushlightuserdata(L, error);
  lua_pcall(L, 1, 1, 0);
  clobj_error_clear(error);
}

void bind_raise(lua_State *L, clobj_error *error) {
  /* If the stack is full, make room. The error discards these values anyway. */
  if (!lua_checkstack(L, 2))
    lua_pop(L, 2);
  bind_push_error(L, error);
  lua_error(L);
  __builtin_unreachable();
}

void bind_fail(lua_State *L, clobj_status kind, const char *format, ...) {
  clobj_error error = {.kind = kind};
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error.message, sizeof error.message, format, arguments);
  va_end(arguments);
  bind_raise(L, &error);
}

static int core_make_error(lua_State *L) {
  bind_list(L, 1, "an error's fields");
  lua_settop(L, 1);
  finish_error(L);
  return 1;
}

static int core_is_error(lua_State *L) {
  lua_settop(L, 1);
  push_metatable(L);
  lua_pushboolean(L, lua_getmetatable(L, 1) && lua_rawequal(L, -1, -2));
  return 1;
}

void bind_open_error(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"make_error", core_make_error}, {"is_error", core_is_error}, {NULL, NULL}};

  luaL_setfuncs(L, functions, 0);
}
