/* What new private and local memory holds on Oclgrind. Left to itself it zeroes both, which hides
 * the use of a variable that was never set. */
#ifndef CLOBJ_WORKER_OCLGRIND_FILL_H
#define CLOBJ_WORKER_OCLGRIND_FILL_H

/* From now on, each byte of the memory that Oclgrind allocates without contents starts so. */
void fill_set(unsigned char byte);

#endif
