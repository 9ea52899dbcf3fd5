#include "checks/preprocess.h"

#include "core/object.h"
#include "source/libclang.h"
#include "source/lines.h"
#include "source/options.h"
#include "source/stream.h"
#include "source/text.h"

#ifdef LIBCLANG_LIBRARY
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Ends the input, so that output which lacks it is known to be cut short. The exit status cannot be
 * relied on for that, since the host may collect its children itself. */
#define END_MARK "clobj_end_of_source"

enum { INPUT, OUTPUT, MESSAGES, STREAM_COUNT };

static const char *clang_program(void) {
  const char *chosen = secure_getenv("CLOBJ_CLANG");
  return chosen && *chosen ? chosen : LIBCLANG_PROGRAM;
}

static bool is_for_preprocessor(const char *option) {
  return clobj_option_value(option, "-D") || clobj_option_value(option, "-U") ||
         clobj_option_value(option, "-I");
}

static clobj_status add(clobj_strings *list, const char *text, clobj_error *error) {
  return clobj_strings_add(list, clobj_copy_text(text, error), error);
}

/* Gives clang the options that define macros, and writes the others to `rest`. */
static clobj_status make_command(const clobj_strings *options, clobj_strings *command, FILE *rest,
                                 clobj_error *error) {
  static const char *const fixed[] = {"-cc1",
                                      "-x",
                                      "cl",
                                      "-E",
                                      "-undef",
                                      "-w",
                                      "-fuse-line-directives",
                                      "-disable-pragma-debug-crash",
                                      "-"};
  CLOBJ_TRY(add(command, clang_program(), error));
  for (size_t i = 0; i < COUNT_OF(fixed); i++)
    CLOBJ_TRY(add(command, fixed[i], error));

  for (size_t i = 0; i < options->count; i++) {
    if (is_for_preprocessor(options->items[i]))
      CLOBJ_TRY(add(command, options->items[i], error));
    else if (!clobj_option_value(options->items[i], "-W"))
      fprintf(rest, "%s ", options->items[i]);
  }

  /* The list of arguments ends with NULL, which it does not count. */
  CLOBJ_TRY(clobj_reserve(&command->items, &command->capacity, command->count + 1,
                          sizeof *command->items, error));
  command->items[command->count] = NULL;
  return CLOBJ_OK;
}

static clobj_status system_failure(const char *what, int code, clobj_error *error) {
  char reason[128];
  return CLOBJ_FAIL(error, CLOBJ_ERROR_IO, "cannot %s: %s", what,
                    strerror_r(code, reason, sizeof reason));
}

/* Files in memory stand in for pipes, so that neither side can block. Their numbers are above those
 * of the standard streams, which the host may have closed. */
static clobj_status open_streams(int streams[STREAM_COUNT], clobj_error *error) {
  for (int i = 0; i < STREAM_COUNT; i++) {
    int file = memfd_create("clobj-clang", MFD_CLOEXEC);
    streams[i] = file < 0 ? -1 : fcntl(file, F_DUPFD_CLOEXEC, STREAM_COUNT);
    int code = errno;
    if (file >= 0)
      close(file);
    if (streams[i] < 0)
      return system_failure("make a file for clang", code, error);
  }
  return CLOBJ_OK;
}

static clobj_status run(char *const *command, const int streams[STREAM_COUNT], clobj_error *error) {
  posix_spawn_file_actions_t actions;
  pid_t child = 0;
  int code = posix_spawn_file_actions_init(&actions);
  if (code != 0)
    return system_failure("start clang", code, error);
  for (int i = 0; i < STREAM_COUNT && code == 0; i++)
    code = posix_spawn_file_actions_adddup2(&actions, streams[i], i);
  if (code == 0)
    code = posix_spawn(&child, command[0], &actions, NULL, command, environ);
  posix_spawn_file_actions_destroy(&actions);

  if (code == ENOENT)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED,
                      "checks need the program clang, which is not at %s; install it (on Debian: "
                      "clang), or name it in CLOBJ_CLANG",
                      command[0]);
  if (code != 0)
    return system_failure("start clang", code, error);
  while (waitpid(child, NULL, 0) < 0 && errno == EINTR)
    continue;
  return CLOBJ_OK;
}

/* The caller frees `*text`, even where this fails. */
static clobj_status read_stream(int stream, char **text, clobj_error *error) {
  struct stat about;
  if (fstat(stream, &about) != 0)
    return system_failure("read what clang wrote", errno, error);
  size_t size = (size_t)about.st_size;
  if (size > CLOBJ_MAX_SOURCE_BYTES)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED, "its macros expand to more than %zu MiB",
                      CLOBJ_MAX_SOURCE_BYTES >> 20);

  *text = clobj_allocate(size + 1, 1, error);
  if (!*text)
    return CLOBJ_ERROR_MEMORY;
  if (pread(stream, *text, size, 0) != about.st_size)
    return system_failure("read what clang wrote", errno, error);
  return CLOBJ_OK;
}

static clobj_status take_output(const int streams[STREAM_COUNT], clobj_unit *expanded,
                                clobj_error *error) {
  char *messages = NULL;
  clobj_status status = read_stream(streams[MESSAGES], &messages, error);
  if (status == CLOBJ_OK && *messages)
    status = CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED, "clang cannot expand its macros: %.*s",
                        (int)strcspn(messages, "\n"), messages);
  free(messages);
  CLOBJ_TRY(status);

  CLOBJ_TRY(read_stream(streams[OUTPUT], &expanded->text, error));
  char *end = strstr(expanded->text, END_MARK);
  if (!end)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_UNSUPPORTED, "clang stopped while it expanded the macros");
  *end = '\0';
  expanded->length = (size_t)(end - expanded->text);
  return CLOBJ_OK;
}

/* A request to unroll may name a macro that is gone now, and cannot be met in a loop with checks.
 */
static void drop_loop_pragmas(char *text) {
  static const char *const pragmas[] = {"\n#pragma unroll", "\n#pragma nounroll",
                                        "\n#pragma clang loop"};
  for (size_t i = 0; i < COUNT_OF(pragmas); i++)
    for (char *at = text; (at = strstr(at, pragmas[i])); at++)
      memset(at + 1, ' ', strcspn(at + 1, "\n"));
}

/* Writes the token at `text`, or one character of it, and returns what follows. The rewriter takes
 * each bracket to be one character, so a digraph becomes the bracket that it stands for. */
static const char *write_code(const char *text, FILE *out) {
  static const char *const digraphs[][2] = {{"<%", "{"}, {"%>", "}"}, {"<:", "["}, {":>", "]"}};
  for (size_t i = 0; i < COUNT_OF(digraphs); i++)
    if (strncmp(text, digraphs[i][0], 2) == 0) {
      fputs(digraphs[i][1], out);
      return text + 2;
    }

  const char *end = *text == '"' || *text == '\'' ? clobj_skip_literal(text) : text + 1;
  fwrite(text, 1, (size_t)(end - text), out);
  return end;
}

/* clang does not escape the question marks of a file's name, which would be read as a trigraph. */
static const char *write_directive(const char *text, FILE *out) {
  bool names_file = strncmp(text, "#line ", strlen("#line ")) == 0;
  for (; *text && *text != '\n'; text++) {
    if (names_file && *text == '?')
      fputc('\\', out);
    fputc(*text, out);
  }
  return text;
}

static clobj_status respell(clobj_unit *expanded, clobj_error *error) {
  FILE *out;
  char *text = NULL;
  size_t length;
  CLOBJ_TRY(clobj_stream_open(&out, &text, &length, error));
  for (const char *at = expanded->text; *at;)
    at = *at == '#' ? write_directive(at, out) : write_code(at, out);
  CLOBJ_TRY(clobj_stream_close(out, &text, CLOBJ_OK, error));

  free(expanded->text);
  expanded->text = text;
  expanded->length = length;
  return CLOBJ_OK;
}

/* Overwrites the comments of one logical line, and the backslashes that join two of its lines
 * between tokens. It stops at a comment whose end it cannot be sure of. */
static void blank_joints(char *line, size_t length) {
  char *end = line + length;
  for (char *at = line; at < end && strncmp(at, "//", 2) != 0;) {
    if (*at == '"' || *at == '\'') {
      at += clobj_skip_literal(at) - at;
    } else if (strncmp(at, "/*", 2) == 0) {
      const char *close = memmem(at + 2, (size_t)(end - at - 2), "*/", 2);
      if (!close || memmem(at, (size_t)(close - at), "*\\", 2))
        return;
      for (; at < close + 2; at++)
        *at = *at == '\n' ? '\n' : ' ';
    } else {
      if (strncmp(at, "\\\n", 2) == 0 &&
          (at == line || isblank((unsigned char)at[-1]) || isspace((unsigned char)at[2])))
        *at = ' ';
      at++;
    }
  }
}

/* A digraph or a trigraph may stand for the #. */
static bool may_be_directive(const char *code) {
  return strchr(code, '#') || strstr(code, "%:") || strstr(code, "??");
}

/* clang writes a logical line as one line, so a fault or a count would get the number of its first.
 * This parts the lines of code that a comment or a backslash joins. */
static clobj_status part_lines(const char *text, char *parted, clobj_error *error) {
  clobj_lines lines;
  CLOBJ_TRY(clobj_lines_open(&lines, text, error));
  while (clobj_lines_next(&lines))
    if (!may_be_directive(lines.code))
      blank_joints(parted + (lines.start - text), (size_t)(lines.end - lines.start));
  clobj_lines_close(&lines);
  return CLOBJ_OK;
}

static clobj_status write_input(const char *macros, const char *text, int stream,
                                clobj_error *error) {
  char *parted = clobj_copy_text(text, error);
  clobj_status status = parted ? part_lines(text, parted, error) : CLOBJ_ERROR_MEMORY;
  if (status == CLOBJ_OK &&
      (dprintf(stream, "%s\n#line 1 \"" UNNAMED_SOURCE "\"\n%s\n\n" END_MARK "\n",
               macros ? macros : "", parted) < 0 ||
       lseek(stream, 0, SEEK_SET) != 0))
    status = system_failure("give clang the source", errno, error);
  free(parted);
  return status;
}

static clobj_status expand(const clobj_unit *unit, const char *macros, char *const *command,
                           int streams[STREAM_COUNT], clobj_unit *expanded, clobj_error *error) {
  CLOBJ_TRY(open_streams(streams, error));
  CLOBJ_TRY(write_input(macros, unit->text, streams[INPUT], error));
  CLOBJ_TRY(run(command, streams, error));
  CLOBJ_TRY(take_output(streams, expanded, error));
  drop_loop_pragmas(expanded->text);
  return respell(expanded, error);
}

clobj_status clobj_preprocess(const clobj_unit *unit, const char *macros, clobj_unit *expanded,
                              clobj_error *error) {
  *expanded = (clobj_unit){0};
  FILE *rest;
  size_t length;
  CLOBJ_TRY(clobj_stream_open(&rest, &expanded->options, &length, error));

  clobj_strings options = {0}, command = {0};
  clobj_status status = clobj_options_split(&options, unit->options, error);
  if (status == CLOBJ_OK)
    status = make_command(&options, &command, rest, error);
  status = clobj_stream_close(rest, &expanded->options, status, error);

  int streams[STREAM_COUNT] = {-1, -1, -1};
  if (status == CLOBJ_OK)
    status = expand(unit, macros, command.items, streams, expanded, error);
  for (int i = 0; i < STREAM_COUNT; i++)
    if (streams[i] >= 0)
      close(streams[i]);
  clobj_strings_clear(&options);
  clobj_strings_clear(&command);
  return status;
}
#endif
