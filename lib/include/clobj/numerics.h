/* Matrix products through CLBlast, and Fourier transforms through clFFT. Each library is loaded on
 * first use; without it, its function fails with CLOBJ_ERROR_UNSUPPORTED. CLBlast keeps the
 * kernels that it builds, and so their context, until the process ends. clFFT is shut down when the
 * last context that has used it is destroyed, which also destroys any plans of the program's own.
 *
 * Buffers of float2 and double2 hold complex numbers. */
#ifndef CLOBJ_NUMERICS_H
#define CLOBJ_NUMERICS_H

#include <clobj/memory.h>

CLOBJ_BEGIN_API

/* A stack of matrices, each stored row by row from the start of its buffer. */
typedef struct clobj_matrices {
  clobj_memory *buffer;
  bool transposed; /* each is stored column by column instead */
  bool repeated;   /* the buffer holds one matrix, which serves for all */
} clobj_matrices;

typedef struct clobj_product_shape {
  size_t count;                /* of matrices in each stack */
  size_t rows, inner, columns; /* (rows x inner) times (inner x columns) */
} clobj_product_shape;

/* Enqueues product = a b. The three buffers have one type: float, double, float2 or double2. */
clobj_status clobj_queue_matmul(clobj_queue *queue, clobj_matrices a, clobj_matrices b,
                                clobj_memory *product, clobj_product_shape shape,
                                clobj_error *error);

/* Whether a length is from 2 to 2048, has no prime factor above 7, and is no multiple of 105. */
bool clobj_fft_takes_length(size_t length);
/* Enqueues the transform of each run of `length` complex numbers of a buffer, in place. The length
 * must be one of those. The inverse is not divided by the length. */
clobj_status clobj_queue_fft(clobj_queue *queue, clobj_memory *buffer, size_t length, bool inverse,
                             clobj_error *error);

CLOBJ_END_API
#endif
