/* A driver for the tests. It is the one that FAKE_ICD_DRIVER names with a changed dispatch table,
 * so kernels really run.
 *
 * disguise.c gives Oclgrind what no driver at hand offers, unless FAKE_ICD_PLAIN is set. There the
 * platform and its first device fail the query whose constant is in FAKE_ICD_BROKEN. faults.c fails
 * a chosen call and counts references; control.c offers that to Lua. planted.c gives the compiler
 * bugs, if FAKE_ICD_PLANTED is set. With FAKE_ICD_DURATION, the timer says that every command took
 * that many nanoseconds. */
#ifndef FAKE_ICD_H
#define FAKE_ICD_H

#include <clobj/info.h>

#include <CL/cl_icd.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

void fake_disguise(cl_icd_dispatch *table, cl_platform_id platform);
void fake_plant(cl_icd_dispatch *table);
void fake_watch(cl_icd_dispatch *table);

CLOBJ_BEGIN_API

/* Makes the nth call from now fail with FAKE_ICD_CODE, or else CL_OUT_OF_RESOURCES; 0 for none.
 * Releases and clRetainEvent never fail. FAKE_ICD_FAIL does the same from the start of a process.
 */
void fake_icd_fail(long nth);
/* The routine that has failed since then, or NULL. */
const char *fake_icd_failed(void);
/* How many calls have been made that could have failed. */
long fake_icd_calls(void);
/* How many references to the driver's objects are held. */
long fake_icd_references(void);

CLOBJ_END_API
#endif
