/* Collects the out-of-bounds accesses of an argument, and describes them for the reply. */
#include "worker/overrun.h"
#include "worker/argument.h"

#include <inttypes.h>
#include <stdio.h>

void overrun_note(overrun *self, bool write, int64_t first, int64_t last) {
  bool before = first < 0;
  overrun_side *known = &self->sides[before ? SIDE_BEFORE : SIDE_AFTER];
  int64_t furthest = before ? first : last;
  if (!known->seen || (write && !known->write))
    known->example = before ? last : first;
  if (!known->seen || (before ? furthest < known->furthest : furthest > known->furthest))
    known->furthest = furthest;

  known->seen = true;
  known->write |= write;
}

void overrun_scan(overrun *self, const void *bytes, size_t length, unsigned char canary,
                  int64_t offset) {
  const unsigned char *byte = bytes;
  size_t first = 0, end = length;
  while (first < end && byte[first] == canary)
    first++;
  while (end > first && byte[end - 1] == canary)
    end--;

  if (first < end)
    overrun_note(self, true, offset + (int64_t)first, offset + (int64_t)end - 1);
}

/* The index of the element that holds a byte. It rounds down, also for a negative offset. */
static int64_t element_at(int64_t offset, int64_t size) {
  return offset / size - (offset % size < 0);
}

void overrun_describe(const worker_argument *argument, const char *kernel, json_object *list) {
  const clobj_parameter *parameter = argument->parameter;
  const overrun_side *before = &argument->overrun.sides[SIDE_BEFORE];
  const overrun_side *after = &argument->overrun.sides[SIDE_AFTER];

  /* The message prefers a write to a read, and then the end to the start. */
  const overrun_side *shown = after;
  if (!after->seen || (before->write && !after->write))
    shown = before;
  bool image = parameter->kind == CLOBJ_PARAMETER_IMAGE;
  const clobj_type *type = image ? argument->type : parameter->type;
  int64_t size = type ? (int64_t)clobj_type_size(type) : 1;
  int64_t count = (int64_t)argument->nbytes / size, element = element_at(shown->example, size);

  char message[1024];
  snprintf(message, sizeof message, "kernel %s %s %s[%" PRId64 "], but %s has %" PRId64 " %s%s",
           kernel, shown->write ? "wrote" : "read", parameter->name, element, parameter->name,
           count, type ? "element" : "byte", count == 1 ? "" : "s");

  json_object *record = PUT_RECORD(list, NULL);
  PUT_SIZE(record, "argument", argument->index + 1);
  PUT(record, "name", string, parameter->name);
  PUT(record, "count", int64, count);
  PUT(record, "write", boolean, shown->write);
  PUT(record, "element", int64, element);
  PUT(record, "lowest", int64, before->seen ? element_at(before->furthest, size) : 0);
  PUT(record, "highest", int64, after->seen ? element_at(after->furthest, size) : count - 1);
  PUT(record, "message", string, message);
}
