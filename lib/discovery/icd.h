/* The list of drivers that the ICD loader reads. Both ocl-icd and Khronos's loader are covered. */
#ifndef CLOBJ_DISCOVERY_ICD_H
#define CLOBJ_DISCOVERY_ICD_H

/* `origin` is the .icd file or the variable that names the driver. `library` is NULL where that
 * file cannot be read, and errno then says why. */
typedef void clobj_icd_visitor(const char *origin, const char *library, void *context);

/* Calls `visit` for each registered driver, and loads none. */
void clobj_icd_each(clobj_icd_visitor *visit, void *context);

/* Starts the loader with one driver in place of the registered ones. The loader reads its list
 * once, so this must be the first use of OpenCL. The environment is changed and then put back. */
void clobj_icd_start_with(const char *library);

#endif
