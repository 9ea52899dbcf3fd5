/* The buffer through which a checked kernel reports to the host. This file is compiled twice: into
 * the library, and at the top of every checked source. So it has only types that C and OpenCL C lay
 * out alike. */
#ifndef CLOBJ_CHECKS_REPORT_H
#define CLOBJ_CHECKS_REPORT_H

/* Where a report has no work-item. */
#define CLOBJ_NO_ITEM 0xFFFFFFFFu
#define CLOBJ_REPORT_ENTRIES 256

#define CLOBJ_OBJECT_BITS 14

/* The first numbers in the table of objects. The rest are a source's arrays and parameters. */
#define CLOBJ_OBJECT_NULL 0    /* a pointer that is null, or was never set */
#define CLOBJ_OBJECT_UNKNOWN 1 /* a pointer whose object cannot be found */
#define CLOBJ_FIRST_OBJECT 2

/* One work-item's first fault. */
typedef struct clobj_report_entry {
  unsigned item; /* its global id, as one number */
  /* The low CLOBJ_OBJECT_BITS say what it accessed, as a position in the table of objects. The rest
   * say where in the source, as a position in the table of sites, from 1. */
  unsigned fault;
  long offset;         /* in bytes from the start of the object; for an image, the coordinate */
  unsigned long size;  /* of the object, in the same unit */
  unsigned long id[3]; /* its global id */
} clobj_report_entry;

typedef struct clobj_report_header {
  unsigned first_item;    /* the lowest work-item that has a fault */
  unsigned first_endless; /* the lowest that has passed the limit on iterations */
  unsigned interrupted;   /* the host sets this to end every loop */
  unsigned entry_count;
} clobj_report_header;

/* A work-item adds an entry only if it is the lowest so far. The list wraps around, so the entry of
 * the lowest of all is among the last to be written, and survives. */
typedef struct clobj_report {
  clobj_report_header header;
  clobj_report_entry entries[CLOBJ_REPORT_ENTRIES];
} clobj_report;

/* After the report, at this offset, come two blocks of scratch memory. A faulty read of global
 * memory goes to the first, which stays zero, and a faulty write to the second. */
#define CLOBJ_SCRATCH_OFFSET 16384
/* The largest alignment that a type has. */
#define CLOBJ_SCRATCH_ALIGNMENT 128

#endif
