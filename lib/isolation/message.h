/* What a worker and its parent say to each other: frames of JSON on a socket. */
#ifndef CLOBJ_ISOLATION_MESSAGE_H
#define CLOBJ_ISOLATION_MESSAGE_H

#include "core/object.h"

#include <clobj/format.h>
#include <json.h>
#include <sys/types.h>

/* The worker's descriptors after the standard three. The lifeline carries only its wait status. */
enum { CLOBJ_MESSAGE_FD = 3, CLOBJ_LIFELINE_FD = 4 };

/* Above the longest source, with every byte escaped. */
#define CLOBJ_MAX_FRAME_BYTES ((size_t)512 << 20)

typedef enum clobj_frame_kind {
  CLOBJ_FRAME_REQUEST = 0x636c0001, /* brings the descriptor of the arrays' memory */
  CLOBJ_FRAME_REFILLED,
  /* The rest come from the worker. */
  CLOBJ_FRAME_PROGRESS, /* what it is doing, for the message if it never replies */
  CLOBJ_FRAME_REFILL,   /* asks for the inputs to be written again */
  CLOBJ_FRAME_RESTART,  /* asks for the request to go to a new process, with an alignment */
  CLOBJ_FRAME_REPLY
} clobj_frame_kind;

typedef struct clobj_frame_header {
  uint32_t kind, length;
} clobj_frame_header;

/* Adds a frame to `spool`. A NULL body stands for an empty object. */
clobj_status clobj_frame_put(clobj_bytes *spool, clobj_frame_kind kind, json_object *body,
                             clobj_error *error);
/* Takes the first frame from `spool`, leaving `*body` NULL if it is not all there yet. */
clobj_status clobj_frame_take(clobj_bytes *spool, clobj_frame_kind *kind, json_object **body,
                              clobj_error *error);

/* Sends and drops as much as the socket takes, with `*fd` unless that is -1, which it then becomes.
 * False, with errno, when nothing could be sent. */
bool clobj_socket_send(clobj_bytes *spool, int socket, int *fd);
/* Adds what the socket has, and returns as recv does. A descriptor is dropped where `fd` is NULL.
 */
ssize_t clobj_socket_receive(clobj_bytes *spool, int socket, int *fd);

/* NULL unless the text is one JSON object. */
json_object *clobj_message_parse(const char *text, size_t length);

/* Members of a message, with a default of nothing: NULL, 0 or false. */
static inline json_object *clobj_member(json_object *message, const char *key) {
  return json_object_object_get(message, key);
}
static inline const char *clobj_member_text(json_object *message, const char *key) {
  return json_object_get_string(clobj_member(message, key));
}
static inline size_t clobj_member_size(json_object *message, const char *key) {
  return json_object_get_uint64(clobj_member(message, key));
}
static inline bool clobj_member_flag(json_object *message, const char *key) {
  return json_object_get_boolean(clobj_member(message, key));
}
static inline size_t clobj_list_length(json_object *list) {
  return json_object_is_type(list, json_type_array) ? json_object_array_length(list) : 0;
}

/* Give `value` to an object, or to the end of a list where `key` is NULL. They return it, or NULL
 * where memory ran out, also for the container or the value. */
json_object *clobj_put(json_object *container, const char *key, json_object *value);
static inline json_object *clobj_put_text(json_object *container, const char *key,
                                          const char *text) {
  return clobj_put(container, key, json_object_new_string(text));
}
static inline json_object *clobj_put_integer(json_object *container, const char *key,
                                             int64_t value) {
  return clobj_put(container, key, json_object_new_int64(value));
}
static inline json_object *clobj_put_flag(json_object *container, const char *key, bool value) {
  return clobj_put(container, key, json_object_new_boolean(value));
}

/* Rounds up to whole pages of memory. */
size_t clobj_pages(size_t bytes);

/* Seconds on a clock that all processes share, and that never jumps. */
double clobj_seconds(void);

#endif
