/* The buffer through which a checked kernel reports to the host. This file is compiled twice: into
 * the library, and at the top of every checked source. So it has only types that C and OpenCL C lay
 * out alike. clobj_kernel_layout says where in the buffer each part is. */
#ifndef CLOBJ_CHECKS_REPORT_H
#define CLOBJ_CHECKS_REPORT_H

/* Where a report has no work-item. */
#define CLOBJ_NO_ITEM 0xFFFFFFFFu
#define CLOBJ_REPORT_ENTRIES 256

/* A pointer's bounds name its object by a position in the table of objects, in this many bits. The
 * bits above them give its region: which of the kernel's pointer arguments and local variables it
 * lies in, from 1, or 0 for none. */
#define CLOBJ_OBJECT_BITS 14
#define CLOBJ_OBJECT_MASK ((1u << CLOBJ_OBJECT_BITS) - 1)

/* The first numbers in the table of objects. The rest are a source's arrays and parameters. */
#define CLOBJ_OBJECT_NULL 0    /* a pointer that is null, or was never set */
#define CLOBJ_OBJECT_UNKNOWN 1 /* a pointer whose object cannot be found */
#define CLOBJ_FIRST_OBJECT 2

/* Flags that say what an access does. */
#define CLOBJ_READS 1
#define CLOBJ_WRITES 2
#define CLOBJ_ATOMIC 4
#define CLOBJ_ACQUIRES 8 /* an atomic whose result is used */
#define CLOBJ_POLLS 16   /* a read that is meant to run beside atomics */
#define CLOBJ_STORES 32  /* a write whose value is given to the race check afterwards */

/* ---- Faults ---- */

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
  /* The host sets these two for counting. */
  unsigned stripe_count; /* how many copies of the sums there are; work-groups take turns at them */
  unsigned sample_period; /* the distance between the runs of work-items that are sampled */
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

/* ---- Races ---- */

/* One work-item's first race. The second member of each pair is the other access. */
typedef struct clobj_race_entry {
  unsigned item, region;
  unsigned long offset; /* in bytes from the start of the region */
  unsigned sites[2];
  unsigned groups[2], lanes[2]; /* the group's id and the local id, each as one number */
  unsigned local_size[3];
  unsigned unused;
} clobj_race_entry;

/* Its entries are kept like those of faults. Positions in shadow memory count 64-bit words.
 * After it comes an unsigned long for each region: the position of its first cell, or 0 if it needs
 * none. For a local region that is relative to its block. */
typedef struct clobj_race_report {
  unsigned first_item, entry_count;
  unsigned lacked_block; /* some work-group found no free block, and was not fully checked */
  /* The host sets the rest. A work-group takes one of the blocks for its local memory. */
  unsigned block_count;
  unsigned long block_states, first_block, block_words;
  unsigned long order_tables, item_count; /* for the order that atomics give */
  clobj_race_entry entries[CLOBJ_REPORT_ENTRIES];
} clobj_race_report;

/* ---- Counts ---- */

/* Strides are found from the addresses that this many runs of neighbouring work-items use. */
#define CLOBJ_SAMPLED_RUNS 16
#define CLOBJ_RUN_LENGTH 8

/* Each region has a range of bytes that were read and one that were written, and each comparison a
 * range for each operand. A range is two unsigned numbers that only grow, and are 0 at first: the
 * complement of its lowest key, and its highest key. */
#define CLOBJ_RANGE_PAIR_WORDS 4
#define CLOBJ_SIGN_BIT 0x80000000u

#endif
