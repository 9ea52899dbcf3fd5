/* Asking a device's compiler which branches of a source's conditionals it takes. */
#ifndef CLOBJ_PROGRAM_CONDITIONS_H
#define CLOBJ_PROGRAM_CONDITIONS_H

#include <clobj/context.h>
#include <clobj/unit.h>

/* Makes a unit in which the condition of each #if and #elif is 1 if the device takes that branch,
 * and otherwise 0. Every line keeps its number. If the device does not answer, the text stays as it
 * is. The new unit lists no includes. Where this succeeds, the caller clears `resolved`. */
clobj_status clobj_resolve_conditions(clobj_context *context, const clobj_device *device,
                                      const clobj_unit *unit, clobj_unit *resolved,
                                      clobj_error *error);

#endif
