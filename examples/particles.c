/* A particle simulation whose kernels are a Lua script. Edit the script while it runs: the next
 * frame uses it, and a script that fails is skipped in favour of the last good one.
 *   particles examples/particles.lua FOLDER [FRAMES] */
#include <clobj/clobj.h>
#include <clobj/lua.h>

#include <lauxlib.h>
#include <limits.h>
#include <lualib.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

enum { PARTICLES = 4096, SIDE = 128, FRAMES_PER_SECOND = 30 };

/* The bottom of the Lua stack: what scripts are given, and the pipeline that last drew a frame. */
enum { WORLD = 1, PIPELINE };

typedef struct simulation {
  lua_State *L;
  clobj_context *context;
  clobj_queue *queue;
  clobj_memory *particles, *canvas;
  clobj_array *pixels;
  const char *script; /* Its path */
  struct stat loaded; /* Its time and size when it was last loaded */
} simulation;

/* Each particle is a position and a velocity: they start as a spinning disc. */
static clobj_status create_particles(simulation *self, clobj_error *error) {
  const float golden_angle = 2.39996f;
  static cl_float4 disc[PARTICLES];
  for (int i = 0; i < PARTICLES; i++) {
    float radius = 0.1f + 0.7f * sqrtf((float)i / PARTICLES), angle = golden_angle * (float)i;
    float x = cosf(angle), y = sinf(angle);
    disc[i] = (cl_float4){{radius * x, radius * y, -0.5f * y, 0.5f * x}};
  }

  clobj_array *array;
  CLOBJ_TRY(
      clobj_array_wrap(clobj_type_named("float4"), PARTICLES, disc, NULL, NULL, &array, error));
  clobj_status status = clobj_buffer_create_from(self->context, array, 0, &self->particles, error);
  clobj_release(array);
  return status;
}

static clobj_status create_world(simulation *self, clobj_error *error) {
  const clobj_type *pixel = clobj_type_named("uchar4");
  const size_t area = (size_t)SIDE * SIDE;
  CLOBJ_TRY(clobj_context_create(clobj_lua_owner(self->L), NULL, 0, &self->context, error));
  CLOBJ_TRY(clobj_queue_create(self->context, NULL, 0, &self->queue, error));
  CLOBJ_TRY(clobj_buffer_create(self->context, pixel, area, 0, &self->canvas, error));
  CLOBJ_TRY(clobj_array_create(pixel, area, &self->pixels, error));
  return create_particles(self, error);
}

/* Makes a new table of the host's objects for each script, since an earlier script may have
 * released or replaced them. */
static void fill_world(simulation *self) {
  lua_State *L = self->L;
  lua_newtable(L);
  clobj_lua_push_object(L, self->queue);
  lua_setfield(L, -2, "queue");
  clobj_lua_push_object(L, self->particles);
  lua_setfield(L, -2, "particles");
  clobj_lua_push_object(L, self->canvas);
  lua_setfield(L, -2, "canvas");
  lua_pushinteger(L, SIDE);
  lua_setfield(L, -2, "side");
  lua_replace(L, WORLD);
}

static bool script_changed(simulation *self) {
  struct stat now, before = self->loaded;
  if (stat(self->script, &now) != 0)
    return false; /* an editor is replacing it */
  self->loaded = now;
  return now.st_mtim.tv_sec != before.st_mtim.tv_sec ||
         now.st_mtim.tv_nsec != before.st_mtim.tv_nsec || now.st_size != before.st_size;
}

static int advance(lua_State *L, int pipeline) {
  lua_pushvalue(L, pipeline);
  lua_pushnumber(L, 1.0 / FRAMES_PER_SECOND);
  return lua_pcall(L, 1, 0, 0);
}

/* A script takes over only once it has loaded and drawn a frame. */
static int try_new_script(simulation *self) {
  lua_State *L = self->L;
  fill_world(self);
  int status = luaL_loadfile(L, self->script);
  if (status == LUA_OK) {
    lua_pushvalue(L, WORLD);
    status = lua_pcall(L, 1, 1, 0);
  }
  if (status == LUA_OK)
    status = advance(L, -1);
  if (status == LUA_OK)
    lua_replace(L, PIPELINE);
  return status;
}

static bool succeeded(lua_State *L, int status, long frame) {
  if (status != LUA_OK)
    fprintf(stderr, "frame %ld: %s\n", frame, luaL_tolstring(L, -1, NULL));
  lua_settop(L, PIPELINE);
  return status == LUA_OK;
}

static void draw(simulation *self, long frame) {
  lua_State *L = self->L;
  if (script_changed(self) && succeeded(L, try_new_script(self), frame))
    printf("frame %ld: loaded %s\n", frame, self->script);
  else if (!lua_isnil(L, PIPELINE))
    succeeded(L, advance(L, PIPELINE), frame);
}

static clobj_status run(simulation *self, const char *folder, long frames, clobj_error *error) {
  CLOBJ_TRY(create_world(self, error));
  lua_settop(self->L, PIPELINE);
  for (long frame = 1; frame <= frames; frame++) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%04ld.png", folder, frame);
    draw(self, frame);
    CLOBJ_TRY(clobj_queue_read_buffer(self->queue, self->canvas, 0, CLOBJ_WHOLE, self->pixels, NULL,
                                      error));
    CLOBJ_TRY(clobj_array_save_png(self->pixels, path, SIDE, error));
    nanosleep(&(struct timespec){.tv_nsec = 1000000000 / FRAMES_PER_SECOND}, NULL);
  }
  return CLOBJ_OK;
}

int main(int argc, char **argv) {
  long frames = argc == 4 ? strtol(argv[3], NULL, 10) : 60L * FRAMES_PER_SECOND;
  if (argc < 3 || argc > 4 || frames < 1) {
    fputs("usage: particles SCRIPT FOLDER [FRAMES]\n", stderr);
    return 2;
  }
  simulation self = {.script = argv[1]};
  if (stat(self.script, &(struct stat){0}) != 0) {
    perror(self.script);
    return 2;
  }

  self.L = luaL_newstate();
  if (!self.L) {
    fputs("particles: not enough memory\n", stderr);
    return 1;
  }
  luaL_openlibs(self.L);
  clobj_lua_open(self.L);
  clobj_owner_hooks(clobj_lua_owner(self.L))->print = clobj_lua_print_stdio;
  mkdir(argv[2], 0777);

  clobj_error error;
  clobj_status status = run(&self, argv[2], frames, &error);
  if (status != CLOBJ_OK) {
    fprintf(stderr, "particles: %s\n", error.message);
    clobj_error_clear(&error);
  }

  clobj_release(self.pixels);
  clobj_release(self.canvas);
  clobj_release(self.particles);
  clobj_release(self.queue);
  clobj_release(self.context);
  lua_close(self.L);
  return status == CLOBJ_OK ? 0 : 1;
}
