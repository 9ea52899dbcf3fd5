/* Many states, one after another and at once. See spec/bindings/embed/states_spec.lua. */
#include "embed.h"

#include <pthread.h>
#include <strings.h>

enum { FEW_CYCLES = 100, CYCLES = 1000, THREADS = 4, STATES_PER_THREAD = 10 };

/* Leaves a launch, a transfer, a mapping, a callback and a command that can never start. */
static const char busy_script[] =
    "local queue, program, total = ...\n"
    "local context = queue.context\n"
    "local own, stuck = context:create_command_queue(), context:create_command_queue()\n"
    "local buffer = context:create_buffer('int', 256)\n"
    "program.add(queue, 4, total, 1)\n"
    "program.add(own, 4, buffer, 1):set_callback(function() end)\n"
    "own:enqueue_read_buffer(buffer, nil, { blocking = false })\n"
    "view = select(2, own:enqueue_map_buffer(buffer, 'read', { blocking = false }))\n"
    "gate = context:create_user_event()\n"
    "stuck:enqueue_write_buffer(context:create_buffer('int', 4), { 1, 2, 3, 4 },\n"
    "  { blocking = false, event_wait_list = gate })";

static void close_while_busy(host self, int times) {
  cl_mem total = create_ints(self);
  for (int i = 0; i < times; i++) {
    lua_State *L = open_state();
    clobj_lua_push_queue(L, self.queue);
    clobj_lua_push_program(L, self.program);
    clobj_lua_push_typed_buffer(L, total, "int");
    RUN(L, busy_script);
    EXPECT(clobj_owner_busy(clobj_lua_owner(L)));
    lua_close(L);
  }
  EXPECT(last_int(self, total) == 4 + times);
  clReleaseMemObject(total);
}

static void few_cycles(host self) { close_while_busy(self, FEW_CYCLES); }
static void cycles(host self) { close_while_busy(self, CYCLES); }

/* The typedef needs libclang, which the threads share. */
static const char own_script[] =
    "local cldrive, number = require 'cldrive', ...\n"
    "local source = [[typedef int word;\n"
    "  kernel void add(global word *a, word n) { a[get_global_id(0)] += n; }]]\n"
    "local context = cl.create_some_context()\n"
    "local queue, buffer = context:create_command_queue(), context:create_buffer('int', 4)\n"
    "local program = context:create_program_with_source(source):build()\n"
    "for _ = 1, 100 do program.add(queue, 4, buffer, number) end\n"
    "assert(queue:read(buffer)[4] == 100 * number)\n"
    "local outputs = cldrive.drive(cldrive.make_env(), source, { { 1 }, number }, 1, 1)\n"
    "assert(outputs[1][1] == 1 + number)";

typedef struct task {
  pthread_t thread;
  host host;
  int number;
} task;

static void *use_states(void *data) {
  task *self = data;
  lua_State *L = open_state();
  lua_pushinteger(L, self->number);
  RUN(L, own_script);
  self->host.queue = clCreateCommandQueue(self->host.context, self->host.device, 0, NULL);
  close_while_busy(self->host, STATES_PER_THREAD);
  clReleaseCommandQueue(self->host.queue);
  lua_close(L);
  return NULL;
}

static const char groups_script[] =
    "local context = cl.create_some_context()\n"
    "local queue, buffer = context:create_command_queue(), context:create_buffer('int', 256)\n"
    "local program = context:create_program_with_source(\n"
    "  'kernel void count(global int *a) { a[get_global_id(0)]++; }'):build()\n"
    "for round = 1, 60 do\n"
    "  local event = program.count(queue, #buffer, buffer, { local_work_size = 1 })\n"
    "  if round % 3 == 0 then event:wait() elseif round % 3 == 1 then queue:flush() end\n"
    "  queue:finish()\n"
    "end\n"
    "for _, count in ipairs(queue:read(buffer)) do assert(count == 60, 'a work-group is lost') end";

static void *run_groups(void *data) {
  lua_State *L = open_state();
  RUN(L, groups_script);
  lua_close(L);
  return data;
}

static void on_threads(host self, void *(*body)(void *)) {
  task tasks[THREADS];
  for (int i = 0; i < THREADS; i++) {
    tasks[i] = (task){.host = self, .number = i + 1};
    EXPECT(!pthread_create(&tasks[i].thread, NULL, body, &tasks[i]));
  }
  for (int i = 0; i < THREADS; i++)
    pthread_join(tasks[i].thread, NULL);
}

static void threads(host self) { on_threads(self, use_states); }
static void groups(host self) { on_threads(self, run_groups); }

/* The registry's names are shared with the host and its other modules. */
static void names(host self) {
  (void)self;
  lua_State *L = open_state();
  for (lua_pushnil(L); lua_next(L, LUA_REGISTRYINDEX); lua_pop(L, 1)) {
    const char *name = lua_type(L, -2) == LUA_TSTRING ? lua_tostring(L, -2) : "_";
    expect(name[0] == '_' || !strncasecmp(name, "opencl", 6) || !strncmp(name, "clobj", 5), name,
           __LINE__);
  }
  lua_close(L);
}

int main(int argc, char **argv) {
  static const scenario scenarios[] = {{"cycles", cycles},   {"few_cycles", few_cycles},
                                       {"threads", threads}, {"groups", groups},
                                       {"names", names},     {NULL, NULL}};
  return run_scenario(argc, argv, scenarios);
}
