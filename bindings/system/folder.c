/* Paths and folders. */
#include "system/system.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char *kind_name(mode_t mode) {
  if (S_ISREG(mode))
    return "file";
  return S_ISDIR(mode) ? "folder" : "other";
}

static int core_file_info(lua_State *L) {
  struct stat info;
  if (stat(bind_string(L, 1, "the path"), &info) != 0) {
    lua_pushnil(L);
    return 1;
  }

  lua_createtable(L, 0, 3);
  lua_pushstring(L, kind_name(info.st_mode));
  lua_setfield(L, -2, "kind");
  lua_pushinteger(L, info.st_size);
  lua_setfield(L, -2, "size");
  lua_pushinteger(L, info.st_mtime);
  lua_setfield(L, -2, "modified");
  return 1;
}

static int core_real_path(lua_State *L) {
  char resolved[PATH_MAX];
  lua_pushstring(L, realpath(bind_string(L, 1, "the path"), resolved));
  return 1;
}

/* Makes each folder along the path. Some may exist already, so only the end result is checked. */
static int core_make_folder(lua_State *L) {
  const char *path = bind_string(L, 1, "the path");
  size_t length = strlen(path);
  int error_number = ENOENT;
  for (size_t end = 1; end <= length; end++) {
    if (end < length && path[end] != '/')
      continue;
    error_number = mkdir(lua_pushlstring(L, path, end), 0777) == 0 ? 0 : errno;
    lua_pop(L, 1);
  }

  struct stat info;
  if (stat(path, &info) != 0 || !S_ISDIR(info.st_mode))
    bind_fail_system(L, "make the folder", path, error_number);
  return 0;
}

static int push_names(lua_State *L) {
  DIR *folder = lua_touserdata(L, 1);
  lua_newtable(L);
  lua_Integer count = 0;
  for (const struct dirent *entry; (entry = readdir(folder));) {
    if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
      continue;
    lua_pushstring(L, entry->d_name);
    lua_rawseti(L, -2, ++count);
  }
  return 1;
}

static int core_list_folder(lua_State *L) {
  const char *path = bind_string(L, 1, "the path");
  DIR *folder = opendir(path);
  if (!folder)
    bind_fail_system(L, "list", path, errno);

  /* Protected, so that the folder is closed even if Lua runs out of memory. */
  lua_pushcfunction(L, push_names);
  lua_pushlightuserdata(L, folder);
  int status = lua_pcall(L, 1, 1, 0);
  closedir(folder);
  return status == LUA_OK ? 1 : lua_error(L);
}

static int core_remove(lua_State *L) {
  const char *path = bind_string(L, 1, "the path");
  if (remove(path) != 0 && errno != ENOENT)
    bind_fail_system(L, "remove", path, errno);
  return 0;
}

void bind_open_folders(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"file_info", core_file_info},     {"real_path", core_real_path},
      {"make_folder", core_make_folder}, {"list_folder", core_list_folder},
      {"remove", core_remove},           {NULL, NULL}};

  luaL_setfuncs(L, functions, 0);
}
