/* Gaussian process regression, with which a guided search predicts the variants that it has not
 * tried. Nothing here knows Lua or allocates.
 *
 * A point is a list of features. The correlation of two points is exp(-distance), where the
 * distance is the sum over the features of weight * min(1, |difference|). The mean and the variance
 * of the process are those that make the scores most likely. */
#ifndef BIND_GAUSSIAN_PROCESS_H
#define BIND_GAUSSIAN_PROCESS_H

#include <stdbool.h>
#include <stddef.h>

enum { PROCESS_MAX_POINTS = 256 };

typedef struct gaussian_process {
  /* The caller sets these. */
  size_t feature_count;
  const float *weights; /* one for each feature */
  double noise;         /* the variance of a score's error, as a fraction of that of the process */
  size_t point_count;
  const float *points; /* the features of one point after another */
  size_t score_count;  /* Only the first points have scores. The others are being measured. */
  double scores[PROCESS_MAX_POINTS];
  float *room; /* to work in */

  /* process_fit sets these. */
  double mean, variance, log_likelihood;
  double residuals[PROCESS_MAX_POINTS]; /* the scores less the mean, divided by `factor` */
  double factor[];                      /* the Cholesky factor of the correlations, row by row */
} gaussian_process;

/* The bytes that a process with so many points needs. */
static inline size_t process_size(size_t point_count) {
  return sizeof(gaussian_process) + point_count * point_count * sizeof(double);
}

/* The floats that its `room` must hold. */
size_t process_room(size_t feature_count, size_t point_count);

/* Needs at least one score. Returns false if the correlations are singular, which noise prevents.
 */
bool process_fit(gaussian_process *self);

/* Predicts the scores of `count` points, with a process that has been fitted. */
void process_predict(const gaussian_process *self, const float *points, size_t count, double *means,
                     double *deviations);

/* The mean of max(0, x), where x has a normal distribution. */
double expected_excess(double mean, double deviation);

#endif
