/* Preparing a kernel's source, includes and options, so that every driver reads them alike. */
#ifndef CLOBJ_UNIT_H
#define CLOBJ_UNIT_H

#include <clobj/error.h>

CLOBJ_BEGIN_API

/* The most that a source may hold, with all that it includes. */
#define CLOBJ_MAX_SOURCE_BYTES ((size_t)64 << 20)

/* Copies source text without a byte-order mark, and with each line ended by "\n". A source that is
 * wrapped in a C++ raw string is unwrapped. UTF-16, a NUL byte and too much text are refused; the
 * message calls the source `name`, which may be NULL. The caller frees `*text`. */
clobj_status clobj_text_clean(const char *bytes, size_t length, const char *name, char **text,
                              clobj_error *error);

/* Reads and cleans a file, or standard input where `path` is NULL. Refuses an empty one too. */
clobj_status clobj_text_read(const char *path, char **text, clobj_error *error);

/* A header's name and text. As in clCompileProgram, a header need not be a file. */
typedef struct clobj_header {
  const char *name;
  const char *text;
} clobj_header;

/* A source that needs no other file, and the options to build it with. */
typedef struct clobj_unit {
  char *text; /* the includes are written in, with #line to keep the user's names and lines */
  size_t length;
  char *options;          /* without what drivers misread: a quoted -D has moved into the text */
  clobj_header *includes; /* each file that was written in: its path, and its text as cleaned */
  size_t include_count;
  /* Whether text and options alone decide the build, so that it may be cached. __DATE__, __TIME__
   * and __has_include are among the things that make this false. */
  bool repeatable;
} clobj_unit;

/* Cleans a source and writes its includes into it. They are sought in `headers`, beside the file
 * that names them (`name`, for the source itself), in the -I folders, and in the current folder.
 * One that is not found is left for the compiler to report. `name` and `options` may be NULL.
 * Where this succeeds, clobj_unit_clear frees what `unit` holds. */
clobj_status clobj_unit_prepare(const char *text, size_t length, const char *name,
                                const char *options, const clobj_header *headers,
                                size_t header_count, clobj_unit *unit, clobj_error *error);
void clobj_unit_clear(clobj_unit *unit);

/* Quotes a word, such as a folder's name, so that it stays one word in build options. The caller
 * frees `*quoted`. */
clobj_status clobj_option_quote(const char *word, char **quoted, clobj_error *error);

CLOBJ_END_API
#endif
