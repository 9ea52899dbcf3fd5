#include "model/gaussian_process.h"

#include <math.h>

/* Points are handled this many at a time, since compilers vectorize a loop of known length. */
enum { BLOCK = 16 };

/* Rounding must not make a variance zero or negative. */
static const double MIN_VARIANCE = 1e-9;

size_t process_room(size_t feature_count, size_t point_count) {
  return (feature_count + point_count) * BLOCK;
}

/* min(1, |a - b|), without the branch that would keep a compiler from vectorizing it. */
static inline float feature_distance(float a, float b) {
  float difference = fabsf(a - b);
  return (difference + 1 - fabsf(difference - 1)) / 2;
}

/* Puts up to BLOCK points at the start of the room, with a row for each feature. Fewer points are
 * repeated to fill the block. */
static void load_block(const gaussian_process *self, const float *points, size_t count) {
  for (size_t lane = 0; lane < BLOCK; lane++) {
    const float *point = points + lane % count * self->feature_count;
    for (size_t feature = 0; feature < self->feature_count; feature++)
      self->room[feature * BLOCK + lane] = point[feature];
  }
}

/* Stores the correlations of that block with one of the process's own points. */
static void correlate_block(const gaussian_process *self, size_t known, float *result) {
  const float *point = self->points + known * self->feature_count;
  float distances[BLOCK] = {0};
  for (size_t feature = 0; feature < self->feature_count; feature++) {
    const float *row = self->room + feature * BLOCK;
    float weight = self->weights[feature], value = point[feature];
    for (size_t lane = 0; lane < BLOCK; lane++)
      distances[lane] += weight * feature_distance(row[lane], value);
  }

  for (size_t lane = 0; lane < BLOCK; lane++)
    result[lane] = expf(-distances[lane]);
}

/* There are two sums, so that each addition need not wait for the one before. */
static double dot(const double *a, const double *b, size_t count) {
  double even = 0, odd = 0;
  for (size_t i = 0; i + 1 < count; i += 2) {
    even += a[i] * b[i];
    odd += a[i + 1] * b[i + 1];
  }
  if (count % 2 == 1)
    even += a[count - 1] * b[count - 1];
  return even + odd;
}

/* Fills the lower triangle of `factor` with the correlations of the points. */
static void correlate_points(gaussian_process *self) {
  size_t count = self->point_count;
  for (size_t first = 0; first < count; first += BLOCK) {
    load_block(self, self->points + first * self->feature_count, count - first);
    for (size_t i = first; i < count; i++) {
      float correlations[BLOCK];
      correlate_block(self, i, correlations);
      for (size_t lane = 0; lane < BLOCK && first + lane < i; lane++)
        self->factor[i * count + first + lane] = correlations[lane];
    }
  }
}

static bool factorize(gaussian_process *self) {
  correlate_points(self);
  for (size_t i = 0; i < self->point_count; i++) {
    double *row = self->factor + i * self->point_count;
    for (size_t j = 0; j < i; j++) {
      const double *earlier = self->factor + j * self->point_count;
      row[j] = (row[j] - dot(row, earlier, j)) / earlier[j];
    }

    double pivot = 1 + self->noise - dot(row, row, i);
    if (!(pivot > 0))
      return false;
    row[i] = sqrt(pivot);
  }
  return true;
}

bool process_fit(gaussian_process *self) {
  if (!factorize(self))
    return false;

  /* Both the scores and a vector of ones are divided by the factor. */
  size_t count = self->score_count;
  double *residuals = self->residuals, ones[PROCESS_MAX_POINTS] = {0}, log_determinant = 0;
  for (size_t i = 0; i < count; i++) {
    const double *row = self->factor + i * self->point_count;
    residuals[i] = (self->scores[i] - dot(row, residuals, i)) / row[i];
    ones[i] = (1 - dot(row, ones, i)) / row[i];
    log_determinant += 2 * log(row[i]);
  }

  self->mean = dot(ones, residuals, count) / dot(ones, ones, count);
  for (size_t i = 0; i < count; i++)
    residuals[i] -= self->mean * ones[i];

  self->variance = dot(residuals, residuals, count) / (double)count + MIN_VARIANCE;
  self->log_likelihood = -((double)count * log(self->variance) + log_determinant) / 2;
  return true;
}

/* Divides the block's correlations by the factor. `solved` gets a row for each known point. */
static void solve_block(const gaussian_process *self, float *solved) {
  for (size_t i = 0; i < self->point_count; i++) {
    const double *row = self->factor + i * self->point_count;
    float *result = solved + i * BLOCK;
    correlate_block(self, i, result);

    float sums[BLOCK] = {0};
    for (size_t j = 0; j < i; j++) {
      float coefficient = (float)row[j];
#pragma GCC unroll 16
      for (size_t lane = 0; lane < BLOCK; lane++)
        sums[lane] += coefficient * solved[j * BLOCK + lane];
    }

    float diagonal = (float)row[i];
    for (size_t lane = 0; lane < BLOCK; lane++)
      result[lane] = (result[lane] - sums[lane]) / diagonal;
  }
}

/* A point that is being measured leaves the mean as it is, but lowers the uncertainty around it. So
 * workers that run side by side are not all sent to one place. */
static void summarize(const gaussian_process *self, const float *solved, double *mean,
                      double *deviation) {
  double explained = 0;
  *mean = self->mean;
  for (size_t i = 0; i < self->point_count; i++) {
    double value = solved[i * BLOCK];
    explained += value * value;
    if (i < self->score_count)
      *mean += value * self->residuals[i];
  }
  *deviation = sqrt(self->variance * fmax(1 - explained, MIN_VARIANCE));
}

void process_predict(const gaussian_process *self, const float *points, size_t count, double *means,
                     double *deviations) {
  float *solved = self->room + self->feature_count * BLOCK;
  for (size_t first = 0; first < count; first += BLOCK) {
    load_block(self, points + first * self->feature_count, count - first);
    solve_block(self, solved);
    for (size_t lane = 0; lane < BLOCK && first + lane < count; lane++)
      summarize(self, solved + lane, &means[first + lane], &deviations[first + lane]);
  }
}

double expected_excess(double mean, double deviation) {
  double z = mean / deviation;
  double probability = erfc(-z / M_SQRT2) / 2;
  double density = exp(-z * z / 2) / sqrt(2 * M_PI);
  return mean * probability + deviation * density;
}
