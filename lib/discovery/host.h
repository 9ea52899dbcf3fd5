/* Keeping the host process and a driver from harming each other. */
#ifndef CLOBJ_DISCOVERY_HOST_H
#define CLOBJ_DISCOVERY_HOST_H

#include <clobj/device.h>

/* A driver that is built on LLVM replaces the host's signal handlers when it starts or first
 * compiles. Put such a call between these two functions, which restore the handlers. Pairs of them
 * may nest, and any thread may call them. */
void clobj_signals_save(void);
void clobj_signals_restore(void);

/* Fails where the device's compiler would abort the process. Ask before building a program. */
clobj_status clobj_host_check(const clobj_device *device, clobj_error *error);

/* Fails with CLOBJ_ERROR_LOOKUP, giving the likely reason why no platform has a device. */
clobj_status clobj_host_explain_absence(clobj_error *error);

#endif
