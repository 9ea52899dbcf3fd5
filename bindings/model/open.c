/* The Gaussian process of a guided search, for Lua. Points are strings of packed floats. */
#include "model/gaussian_process.h"
#include "support/bind.h"

#include <string.h>

/* The arguments that both functions begin with, and those that follow for a prediction. */
enum { WEIGHTS = 1, NOISE, POINTS, SCORES, CANDIDATES, TARGETS };

/* Pushes a userdata that holds the memory. */
static void *push_memory(lua_State *L, size_t count, size_t size) {
  return lua_newuserdatauv(L, count * size, 0);
}

static double number_at(lua_State *L, int list, size_t position, const char *what) {
  lua_rawgeti(L, list, (lua_Integer)position + 1);
  double number = bind_number(L, -1, what);
  lua_pop(L, 1);
  return number;
}

/* Pushes a copy of some points, which is aligned for floats, and stores how many they are. */
static const float *push_points(lua_State *L, int index, size_t feature_count, size_t *count) {
  size_t length, point_size = feature_count * sizeof(float);
  const char *bytes = bind_bytes(L, index, &length, "the points");
  if (length % point_size != 0)
    bind_fail(L, CLOBJ_ERROR_VALUE, "each point needs %zu floats", feature_count);

  *count = length / point_size;
  return memcpy(push_memory(L, length, 1), bytes, length);
}

/* Reads the first four arguments, and fits a process to them. It lives on the stack. */
static const gaussian_process *push_process(lua_State *L) {
  size_t feature_count = bind_list(L, WEIGHTS, "the weights");
  if (feature_count == 0)
    bind_fail(L, CLOBJ_ERROR_VALUE, "a point needs at least one feature");
  float *weights = push_memory(L, feature_count, sizeof *weights);
  for (size_t i = 0; i < feature_count; i++)
    weights[i] = (float)number_at(L, WEIGHTS, i, "a weight");

  size_t point_count, score_count = bind_list(L, SCORES, "the scores");
  const float *points = push_points(L, POINTS, feature_count, &point_count);
  if (score_count == 0 || score_count > point_count || point_count > PROCESS_MAX_POINTS)
    bind_fail(L, CLOBJ_ERROR_VALUE, "give 1 to %d points, and scores for the first of them",
              PROCESS_MAX_POINTS);

  float *room = push_memory(L, process_room(feature_count, point_count), sizeof *room);
  gaussian_process *process = push_memory(L, 1, process_size(point_count));
  *process = (gaussian_process){.feature_count = feature_count,
                                .weights = weights,
                                .noise = bind_number(L, NOISE, "the noise"),
                                .point_count = point_count,
                                .points = points,
                                .score_count = score_count,
                                .room = room};
  for (size_t i = 0; i < score_count; i++)
    process->scores[i] = number_at(L, SCORES, i, "a score");

  if (!process_fit(process))
    bind_fail(L, CLOBJ_ERROR_VALUE, "the points are too much alike for so little noise");
  return process;
}

static int core_log_likelihood(lua_State *L) {
  bind_arity(L, SCORES);
  lua_pushnumber(L, push_process(L)->log_likelihood);
  return 1;
}

static int core_expected_improvements(lua_State *L) {
  bind_arity(L, TARGETS);
  const gaussian_process *process = push_process(L);
  size_t count;
  const float *candidates = push_points(L, CANDIDATES, process->feature_count, &count);
  if (bind_list(L, TARGETS, "the targets") != count)
    bind_fail(L, CLOBJ_ERROR_VALUE, "each candidate needs a target");

  double *means = push_memory(L, count, sizeof *means);
  double *deviations = push_memory(L, count, sizeof *deviations);
  process_predict(process, candidates, count, means, deviations);

  lua_createtable(L, (int)count, 0);
  for (size_t i = 0; i < count; i++) {
    double target = number_at(L, TARGETS, i, "a target");
    lua_pushnumber(L, expected_excess(means[i] - target, deviations[i]));
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

void bind_open_model(lua_State *L) {
  static const luaL_Reg functions[] = {{"log_likelihood", core_log_likelihood},
                                       {"expected_improvements", core_expected_improvements},
                                       {NULL, NULL}};

  luaL_setfuncs(L, functions, 0);
}
