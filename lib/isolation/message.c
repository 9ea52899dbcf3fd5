/* Encodes, sends, receives and decodes the frames of message.h. */
#include "isolation/message.h"

#include <clobj/json.h>

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum { RECEIVE_BYTES = 64 << 10 };

/* Room for the control message that carries one file descriptor, correctly aligned. */
typedef union descriptor_space {
  struct cmsghdr header;
  char bytes[CMSG_SPACE(sizeof(int))];
} descriptor_space;

static void remove_from_front(clobj_bytes *buffer, size_t length) {
  buffer->length -= length;
  memmove(buffer->bytes, buffer->bytes + length, buffer->length);
}

clobj_status clobj_frame_put(clobj_bytes *buffer, clobj_frame_kind kind, json_object *body,
                             clobj_error *error) {
  size_t length = strlen("{}");
  const char *text = body ? clobj_json_text(body, &length) : "{}";
  if (!text || length > CLOBJ_MAX_FRAME_BYTES)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_MEMORY, "no room for a message to or from the worker");

  clobj_frame_header header = {kind, (uint32_t)length};
  CLOBJ_TRY(clobj_bytes_add(buffer, &header, sizeof header, error));
  return clobj_bytes_add(buffer, text, length, error);
}

json_object *clobj_message_parse(const char *text, size_t length) {
  json_object *message = NULL;
  if (clobj_json_parse(text, length, &message, NULL) == CLOBJ_OK &&
      json_object_is_type(message, json_type_object))
    return message;
  json_object_put(message);
  return NULL;
}

clobj_status clobj_frame_take(clobj_bytes *buffer, clobj_frame_kind *kind, json_object **body,
                              clobj_error *error) {
  clobj_frame_header header;
  *body = NULL;
  if (buffer->length < sizeof header)
    return CLOBJ_OK;

  memcpy(&header, buffer->bytes, sizeof header);
  if (header.kind < CLOBJ_FRAME_REQUEST || header.kind > CLOBJ_FRAME_REPLY ||
      header.length > CLOBJ_MAX_FRAME_BYTES)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "its header is invalid");
  if (buffer->length - sizeof header < header.length)
    return CLOBJ_OK;

  *kind = header.kind;
  *body = clobj_message_parse(buffer->bytes + sizeof header, header.length);
  remove_from_front(buffer, sizeof header + header.length);
  return *body ? CLOBJ_OK : CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE, "it is not a JSON object");
}

bool clobj_socket_send(clobj_bytes *buffer, int socket, int *fd) {
  struct iovec data = {buffer->bytes, buffer->length};
  struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1};
  descriptor_space space = {.bytes = {0}};
  if (*fd >= 0) {
    space.header.cmsg_level = SOL_SOCKET;
    space.header.cmsg_type = SCM_RIGHTS;
    space.header.cmsg_len = CMSG_LEN(sizeof *fd);
    memcpy(CMSG_DATA(&space.header), fd, sizeof *fd);
    message.msg_control = &space;
    message.msg_controllen = sizeof space;
  }

  ssize_t sent = sendmsg(socket, &message, MSG_NOSIGNAL);
  if (sent <= 0)
    return false;

  *fd = -1;
  remove_from_front(buffer, (size_t)sent);
  return true;
}

ssize_t clobj_socket_receive(clobj_bytes *buffer, int socket, int *fd) {
  if (clobj_reserve(&buffer->bytes, &buffer->capacity, buffer->length + RECEIVE_BYTES, 1, NULL)) {
    errno = ENOMEM;
    return -1;
  }

  struct iovec data = {buffer->bytes + buffer->length, RECEIVE_BYTES};
  descriptor_space space;
  struct msghdr message = {.msg_iov = &data,
                           .msg_iovlen = 1,
                           .msg_control = fd ? &space : NULL,
                           .msg_controllen = fd ? sizeof space : 0};
  ssize_t length = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
  if (length <= 0)
    return length;

  if (fd && CMSG_FIRSTHDR(&message) && space.header.cmsg_type == SCM_RIGHTS)
    memcpy(fd, CMSG_DATA(&space.header), sizeof *fd);
  buffer->length += (size_t)length;
  return length;
}

json_object *clobj_put(json_object *container, const char *key, json_object *value) {
  if (container && value) {
    int failed = key ? json_object_object_add(container, key, value)
                     : json_object_array_add(container, value);
    if (!failed)
      return value;
  }
  json_object_put(value);
  return NULL;
}

size_t clobj_pages(size_t bytes) {
  size_t page = (size_t)getpagesize();
  return (bytes + page - 1) / page * page;
}

double clobj_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
