#include "core/object.h"

#include <clobj/json.h>

#include <errno.h>
#include <json.h>
#include <limits.h>
#include <string.h>

enum { FIRST_NON_ASCII = 0x80 };

/* Sets `*stop` to the offset at which json-c stopped reading. */
static clobj_status parse_with_flags(const char *text, size_t length, int flags,
                                     json_object **value, size_t *stop, clobj_error *error) {
  json_tokener *tokener = json_tokener_new_ex(CLOBJ_MAX_JSON_DEPTH);
  if (!tokener)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_MEMORY, "out of host memory");
  json_tokener_set_flags(tokener, flags);
  *value = json_tokener_parse_ex(tokener, text, (int)length);
  *stop = json_tokener_get_parse_end(tokener);

  /* Only a NUL tells json-c that the text is over. */
  if (json_tokener_get_error(tokener) == json_tokener_continue)
    *value = json_tokener_parse_ex(tokener, "", 1);
  enum json_tokener_error fault = json_tokener_get_error(tokener);
  json_tokener_free(tokener);
  if (fault == json_tokener_success && *stop == length)
    return CLOBJ_OK;

  json_object_put(*value);
  *value = NULL;
  return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "not valid JSON: %s at byte %zu",
                    fault ? json_tokener_error_desc(fault) : "unexpected character", *stop);
}

/* In strict mode json-c 0.18 takes every byte beyond ASCII for a control character, and refuses it.
 * So strict mode checks a copy without such bytes, and lenient mode reads the text itself. */
static clobj_status parse_non_ascii(const char *text, size_t length, json_object **value,
                                    clobj_error *error) {
  char *ascii = malloc(length);
  if (!ascii)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_MEMORY, "out of host memory");
  for (size_t i = 0; i < length; i++)
    ascii[i] = (char)((unsigned char)text[i] < FIRST_NON_ASCII ? text[i] : '?');

  size_t stop;
  json_object *checked;
  clobj_status status =
      parse_with_flags(ascii, length, JSON_TOKENER_STRICT, &checked, &stop, error);
  free(ascii);
  CLOBJ_TRY(status);
  json_object_put(checked);

  return parse_with_flags(text, length, 0, value, &stop, error);
}

clobj_status clobj_json_parse(const char *text, size_t length, json_object **value,
                              clobj_error *error) {
  if (length >= INT_MAX)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "JSON text may have at most 2 GiB");

  size_t stop = 0;
  clobj_status status = parse_with_flags(text, length, JSON_TOKENER_STRICT, value, &stop, error);
  if (status == CLOBJ_ERROR_VALUE && stop < length &&
      (unsigned char)text[stop] >= FIRST_NON_ASCII) {
    clobj_error_clear(error);
    return parse_non_ascii(text, length, value, error);
  }
  return status;
}

/* When memory runs out, json-c leaves out part of the text, and only errno shows that. */
const char *clobj_json_text(json_object *value, size_t *length) {
  errno = 0;
  const char *text =
      json_object_to_json_string_length(value, JSON_C_TO_STRING_NOSLASHESCAPE, length);
  return errno == ENOMEM ? NULL : text;
}

/* A byte that is not valid UTF-8 is escaped as one of the private characters U+EF80 to U+EFFF. */
static bool is_escape(const unsigned char *text, size_t left) {
  return left >= 3 && text[0] == 0xee && (text[1] & 0xfe) == 0xbe && (text[2] & 0xc0) == 0x80;
}

/* The well-formed sequences of UTF-8, from the Unicode standard: the range of the first byte, the
 * length, and the range of the second byte. Any further bytes are 0x80 to 0xbf. */
static const struct {
  unsigned char first_low, first_high, length, second_low, second_high;
} sequences[] = {{0xc2, 0xdf, 2, 0x80, 0xbf}, {0xe0, 0xe0, 3, 0xa0, 0xbf},
                 {0xe1, 0xec, 3, 0x80, 0xbf}, {0xed, 0xed, 3, 0x80, 0x9f},
                 {0xee, 0xef, 3, 0x80, 0xbf}, {0xf0, 0xf0, 4, 0x90, 0xbf},
                 {0xf1, 0xf3, 4, 0x80, 0xbf}, {0xf4, 0xf4, 4, 0x80, 0x8f}};

/* The length of the character at `text`, or 0 where its first byte must be escaped. That includes a
 * character that looks like an escape, which clobj_json_restore would otherwise change. */
static size_t character_length(const unsigned char *text, size_t left) {
  if (text[0] < 0x80)
    return 1;

  size_t row = 0;
  while (row < COUNT_OF(sequences) && text[0] > sequences[row].first_high)
    row++;
  if (row == COUNT_OF(sequences) || text[0] < sequences[row].first_low)
    return 0;

  size_t length = sequences[row].length;
  if (length > left || is_escape(text, left))
    return 0;
  if (text[1] < sequences[row].second_low || text[1] > sequences[row].second_high)
    return 0;
  for (size_t i = 2; i < length; i++)
    if (text[i] < 0x80 || text[i] > 0xbf)
      return 0;
  return length;
}

json_object *clobj_json_string(const char *bytes, size_t length) {
  const unsigned char *from = (const unsigned char *)bytes, *end = from + length;
  unsigned char *text = length < INT_MAX / 3 ? malloc(3 * length + 1) : NULL, *to = text;
  if (!text)
    return NULL;
  while (from < end) {
    size_t step = character_length(from, (size_t)(end - from));
    if (step == 0) {
      *to++ = 0xee;
      *to++ = 0xbc | *from >> 6;
      *to++ = 0x80 | (*from++ & 0x3f);
    }
    while (step-- > 0)
      *to++ = *from++;
  }
  json_object *string = json_object_new_string_len((char *)text, (int)(to - text));
  free(text);
  return string;
}

size_t clobj_json_restore(char *text, size_t length) {
  unsigned char *bytes = (unsigned char *)text;
  size_t kept = 0;
  for (size_t i = 0; i < length; i++) {
    if (is_escape(bytes + i, length - i)) {
      bytes[kept++] = (unsigned char)(bytes[i + 1] << 6 | (bytes[i + 2] & 0x3f));
      i += 2;
    } else {
      bytes[kept++] = bytes[i];
    }
  }
  return kept;
}
