/* Oclgrind's log, which quotes the user's names and lines. */
#include "harness.h"

#include "worker/findings.h"

#include <string.h>

void fuzz_seeds(void) {
  static const char log[] = "\nInvalid write of size 4 at global memory address 0x1000000000100\n"
                            "\tKernel: A\n\tAt line 2 (column 15) of k.cl:\n\t  a[64] = 1;\n"
                            "\nWrite-write data race at local memory address 0x1000000000000\n"
                            "\tAt line 3 (column 1) of k.cl:\n\tAt line 1 (column 1) of a.h:\n"
                            "\nWork-group divergence detected (barrier)\n";
  fuzz_add_seed(log, strlen(log));
}

bool fuzz_one(const char *data, size_t size) {
  char *log = strndup(data, size);
  findings found = {0};
  json_object *list = json_object_new_array();
  bool accepted = log && findings_parse(log, &found, NULL) == CLOBJ_OK && found.count > 0;
  findings_describe(&found, "#line 1 \"a.h\"\nint h;\n#line 2 \"k.cl\"\n  a[64] = 1;\n#line 9",
                    list);
  json_object_put(list);
  free(found.items);
  free(log);
  return accepted;
}
