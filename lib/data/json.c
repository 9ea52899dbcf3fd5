#include "core/object.h"

#include <clobj/json.h>

#include <errno.h>
#include <json.h>
#include <limits.h>
#include <string.h>

clobj_status clobj_json_parse(const char *text, size_t length, json_object **value,
                              clobj_error *error) {
  if (length >= INT_MAX)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "JSON text may have at most 2 GiB");
  json_tokener *tokener = json_tokener_new_ex(CLOBJ_MAX_JSON_DEPTH);
  if (!tokener)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_MEMORY, "out of host memory");
  json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
  *value = json_tokener_parse_ex(tokener, text, (int)length);
  size_t end = json_tokener_get_parse_end(tokener);
  /* Only a NUL tells json-c that the text is over. */
  if (json_tokener_get_error(tokener) == json_tokener_continue)
    *value = json_tokener_parse_ex(tokener, "", 1);
  enum json_tokener_error fault = json_tokener_get_error(tokener);
  json_tokener_free(tokener);
  if (fault == json_tokener_success && end == length)
    return CLOBJ_OK;
  json_object_put(*value);
  *value = NULL;
  return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "not valid JSON: %s at byte %zu",
                    fault ? json_tokener_error_desc(fault) : "unexpected character", end);
}

/* json-c leaves out what it has no room for, and only errno shows that. */
const char *clobj_json_text(json_object *value, size_t *length) {
  errno = 0;
  const char *text =
      json_object_to_json_string_length(value, JSON_C_TO_STRING_NOSLASHESCAPE, length);
  return errno == ENOMEM ? NULL : text;
}

static bool is_stand_in(const unsigned char *text, size_t left) {
  return left >= 3 && text[0] == 0xee && (text[1] & 0xfe) == 0xbe && (text[2] & 0xc0) == 0x80;
}

/* The length of the character at `text`, or 0 where its first byte needs a stand-in. So does that
 * of a stand-in which was there already, or it would not come back. */
static size_t character_length(const unsigned char *text, size_t left) {
  unsigned lead = text[0];
  if (lead < 0x80)
    return 1;
  size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  if (lead < 0xc2 || lead > 0xf4 || length > left || is_stand_in(text, left))
    return 0;
  unsigned least = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  unsigned greatest = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  for (size_t i = 1; i < length; i++, least = 0x80, greatest = 0xbf)
    if (text[i] < least || text[i] > greatest)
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
    if (is_stand_in(bytes + i, length - i)) {
      bytes[kept++] = (unsigned char)(bytes[i + 1] << 6 | (bytes[i + 2] & 0x3f));
      i += 2;
    } else {
      bytes[kept++] = bytes[i];
    }
  }
  return kept;
}
