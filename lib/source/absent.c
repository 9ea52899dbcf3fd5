/* What stands in for the parser in a build that found no libclang. */
#include "source/libclang.h"
#include "source/target.h"

#ifndef LIBCLANG_LIBRARY

static clobj_status absent(clobj_error *error) {
  return CLOBJ_FAIL_CODE(error, CLOBJ_ERROR_UNSUPPORTED, CL_COMPILER_NOT_AVAILABLE,
                         "reading a kernel's source needs libclang, which this build was made "
                         "without; " LIBCLANG_ADVICE ", and build again");
}

clobj_status clobj_source_parse(const char *text, size_t length, const clobj_parse_options *options,
                                clobj_source **source, clobj_error *error) {
  (void)text, (void)length, (void)options, (void)source;
  return absent(error);
}

clobj_status clobj_source_parse_for(const clobj_unit *unit, const clobj_target *target,
                                    clobj_source **source, char **first_error, clobj_error *error) {
  (void)unit, (void)target, (void)source;
  *first_error = NULL;
  return absent(error);
}

clobj_status clobj_source_print(const char *text, size_t length, const clobj_parse_options *options,
                                char **printed, clobj_error *error) {
  (void)text, (void)length, (void)options, (void)printed;
  return absent(error);
}
#endif
