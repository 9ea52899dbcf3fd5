/* The terminal: line editing and history, through libedit. */
#include "host.h"

#include <errno.h>
#include <histedit.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

enum { HISTORY_SIZE = 1000 };

/* The arguments of host.read_line, which libedit's callbacks find on the stack. */
enum { PROMPT = 1, COMPLETER };

static EditLine *editor;
static History *entries;
static lua_State *reader; /* The state that is inside host.read_line */

static char *on_prompt(EditLine *unused) {
  (void)unused;
  return (char *)lua_tostring(reader, PROMPT);
}

/* Calls the completer with the text before the cursor. */
static int complete(lua_State *L) {
  const LineInfo *line = el_line(editor);
  lua_pushlstring(L, line->buffer, (size_t)(line->cursor - line->buffer));
  lua_call(L, 1, 2);
  return 2;
}

static unsigned char on_tab(EditLine *unused, int key) {
  (void)unused;
  (void)key;

  unsigned char action = CC_ERROR;
  lua_pushcfunction(reader, complete);
  lua_pushvalue(reader, COMPLETER);
  if (lua_pcall(reader, 1, 2, 0) == LUA_OK) {
    const char *insertion = lua_tostring(reader, -2), *listing = lua_tostring(reader, -1);
    if (insertion && el_insertstr(editor, insertion) == 0)
      action = CC_REFRESH;
    if (listing) {
      printf("\n%s\n", listing);
      action = CC_REDISPLAY;
    }
  }
  lua_settop(reader, COMPLETER);
  return action;
}

static History *load_history(lua_State *L, const char *path) {
  HistEvent event;
  History *list = history_init();
  if (!list)
    luaL_error(L, "not enough memory");
  history(list, &event, H_SETSIZE, HISTORY_SIZE);
  history(list, &event, H_SETUNIQUE, 1);
  if (path)
    history(list, &event, H_LOAD, path);
  return list;
}

static int host_start_editor(lua_State *L) {
  static const char *const keys[][2] = {
      {"^I", "clsh-complete"},       {"^R", "em-inc-search-prev"},
      {"^W", "ed-delete-prev-word"}, {"\\e[3~", "ed-delete-next-char"},
      {"\\e[1~", "ed-move-to-beg"},  {"\\e[4~", "ed-move-to-end"},
      {"\\e[1;5C", "em-next-word"},  {"\\e[1;5D", "ed-prev-word"}};

  /* In the C locale libedit drops every character beyond ASCII. */
  if (!setlocale(LC_CTYPE, "") || MB_CUR_MAX == 1)
    setlocale(LC_CTYPE, "C.UTF-8");

  entries = load_history(L, luaL_optstring(L, 1, NULL));
  editor = el_init("clsh", stdin, stdout, stderr);
  if (!editor)
    luaL_error(L, "not enough memory");

  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_SIGNAL, 1);
  el_set(editor, EL_HIST, history, entries);
  el_set(editor, EL_PROMPT_ESC, on_prompt, '\1');
  el_set(editor, EL_ADDFN, "clsh-complete", "Complete a name", on_tab);
  for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
    el_set(editor, EL_BIND, keys[i][0], keys[i][1], NULL);
  el_source(editor, NULL);
  return 0;
}

static int host_read_line(lua_State *L) {
  luaL_checkstring(L, PROMPT);
  lua_settop(L, COMPLETER);
  reader = L;

  fflush(stdout);
  el_resize(editor);
  /* libedit would show the prompt first, and keys pressed just then would be echoed twice. */
  el_set(editor, EL_PREP_TERM, 1);

  int count;
  const char *line = el_gets(editor, &count);
  if (!line) {
    bool interrupted = count < 0 && errno == EINTR;
    lua_pushnil(L);
    lua_pushboolean(L, interrupted);
    return 2;
  }

  size_t length = strlen(line);
  if (length > 0 && line[length - 1] == '\n')
    length--;
  lua_pushlstring(L, line, length);
  return 1;
}

/* The file is read afresh, so that shells that run side by side keep each other's entries. */
static int host_remember(lua_State *L) {
  const char *entry = luaL_checkstring(L, 1), *path = luaL_optstring(L, 2, NULL);
  HistEvent event;
  history(entries, &event, H_ENTER, entry);
  if (path) {
    History *saved = load_history(L, path);
    history(saved, &event, H_ENTER, entry);
    history(saved, &event, H_SAVE, path);
    history_end(saved);
  }
  return 0;
}

void clsh_open_editor(lua_State *L) {
  static const luaL_Reg functions[] = {{"start_editor", host_start_editor},
                                       {"read_line", host_read_line},
                                       {"remember", host_remember},
                                       {NULL, NULL}};

  luaL_setfuncs(L, functions, 0);
}
