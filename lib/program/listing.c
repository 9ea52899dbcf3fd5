/* A built program's syntax trees, with the macros that its device defines. */
#include "checks/listing.h"
#include "program/probe.h"
#include "program/program.h"
#include "source/macros.h"

clobj_status clobj_program_list_functions(const clobj_program *program, const clobj_unit *unit,
                                          char **listing, clobj_error *error) {
  const clobj_device *device = program->child.device;
  clobj_probe probe = {program->child.context, device, unit->options};
  clobj_macro_names names;
  char *macros = NULL;
  *listing = NULL;
  clobj_status status = clobj_macro_names_find(unit, &names, error);
  if (status == CLOBJ_OK && names.tested.count > 0)
    status = clobj_probe_macros(&probe, &names.tested, &macros, error);

  const clobj_device_facts *facts = clobj_device_facts_of(device);
  clobj_target target = {&facts->dialect, facts->address_bits, macros};
  if (status == CLOBJ_OK)
    status = clobj_list_functions(unit, &target, listing, error);
  clobj_macro_names_clear(&names);
  free(macros);
  return status;
}
