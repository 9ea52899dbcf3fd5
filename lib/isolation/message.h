/* The messages between a worker and its parent. Each is a frame on a socket: a header, and then one
 * JSON object. The helpers at the end are used by both sides. */
#ifndef CLOBJ_ISOLATION_MESSAGE_H
#define CLOBJ_ISOLATION_MESSAGE_H

#include "core/object.h"

#include <clobj/format.h>
#include <json.h>
#include <sys/types.h>

/* The worker's descriptors after stdin, stdout and stderr. The lifeline is a socket that the parent
 * closes to end the worker, and on which the supervisor then sends the worker's wait status. */
enum { CLOBJ_MESSAGE_FD = 3, CLOBJ_LIFELINE_FD = 4 };

/* This is large enough for the longest source, even if JSON escapes every byte of it. */
#define CLOBJ_MAX_FRAME_BYTES ((size_t)512 << 20)

typedef enum clobj_frame_kind {
  CLOBJ_FRAME_REQUEST = 0x636c0001, /* brings the descriptor of the arrays' memory */
  CLOBJ_FRAME_REFILLED,             /* answers CLOBJ_FRAME_REFILL */
  /* The rest come from the worker. */
  CLOBJ_FRAME_PROGRESS, /* its stage, which the error names if it never replies */
  CLOBJ_FRAME_REFILL,   /* asks for the inputs to be written again */
  CLOBJ_FRAME_RESTART,  /* asks for the request to go to a new process, with an alignment */
  CLOBJ_FRAME_REPLY
} clobj_frame_kind;

typedef struct clobj_frame_header {
  uint32_t kind, length;
} clobj_frame_header;

/* Adds a frame to `buffer`. A NULL body stands for an empty object. */
clobj_status clobj_frame_put(clobj_bytes *buffer, clobj_frame_kind kind, json_object *body,
                             clobj_error *error);
/* Takes the first frame from `buffer`, leaving `*body` NULL if it is not all there yet. */
clobj_status clobj_frame_take(clobj_bytes *buffer, clobj_frame_kind *kind, json_object **body,
                              clobj_error *error);

/* Sends as much of `buffer` as the socket accepts, and removes that from the buffer. Unless `*fd`
 * is -1, that descriptor is sent too, and `*fd` becomes -1. Returns false and sets errno if nothing
 * was sent. */
bool clobj_socket_send(clobj_bytes *buffer, int socket, int *fd);
/* Appends the socket's data to `buffer`, and returns what recv would. A descriptor that arrives is
 * stored in `*fd`, or discarded if `fd` is NULL. */
ssize_t clobj_socket_receive(clobj_bytes *buffer, int socket, int *fd);

/* NULL unless the text is one JSON object. */
json_object *clobj_message_parse(const char *text, size_t length);

/* These read a member of a message. A missing member gives NULL, 0 or false. */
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

/* These add a value to an object, or to the end of a list if `key` is NULL. The container then owns
 * the value. They return the value, or NULL if memory ran out. A NULL container or value counts as
 * that, so calls can be nested. */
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
