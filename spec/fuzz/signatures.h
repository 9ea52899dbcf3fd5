/* Signatures for the seeds of those readers whose input holds some. */
#ifndef FUZZ_SIGNATURES_H
#define FUZZ_SIGNATURES_H

#include "isolation/message.h"

#include <clobj/source.h>

#include <string.h>

/* Adds them to a record as its "source". */
static inline void fuzz_put_signatures(json_object *record) {
  static const char text[] = "typedef struct { char tag; union { float2 f[2]; int i; } u; } item;\n"
                             "kernel __attribute__((reqd_work_group_size(2, 1, 1)))\n"
                             "void k(global item *a, read_only image2d_t b, int n) {}";
  clobj_source *source;
  char *json;
  if (clobj_source_parse(text, strlen(text), NULL, &source, NULL) != CLOBJ_OK ||
      clobj_source_to_json(source, &json, NULL) != CLOBJ_OK)
    abort();
  clobj_put_text(record, "source", json);
  free(json);
  clobj_release(source);
}

#endif
