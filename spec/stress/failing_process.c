/* The failing allocator, for a program that cannot load it as a module. With FAILING_PROCESS=NAME:N
 * each process of that name has its nth allocation fail, of those that our own code asks for.
 * json-c's are left alone, since its parser does not survive that. */
#include "failing_allocator.c" /* NOLINT(bugprone-suspicious-include) */

static int note_program(struct dl_phdr_info *object, size_t size, void *data) {
  struct dl_phdr_info renamed = *object;
  if (!*object->dlpi_name)
    renamed.dlpi_name = "/libclobj";
  return note_library(&renamed, size, data);
}

__attribute__((constructor)) static void begin(void) {
  const char *wish = getenv("FAILING_PROCESS");
  size_t length = strlen(program_invocation_short_name);
  if (!wish || strncmp(wish, program_invocation_short_name, length) != 0 || wish[length] != ':')
    return;
  dl_iterate_phdr(note_program, NULL);
  countdown = strtol(wish + length + 1, NULL, 10);
}
