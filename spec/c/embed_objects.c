/* Objects and memory that pass between a host and its scripts. See
 * spec/bindings/embed/objects_spec.lua. */
#include "embed.h"

#define REFERENCES(get, handle, query, into)                                                       \
  EXPECT(get(handle, query##_REFERENCE_COUNT, sizeof(cl_uint), into, NULL) == CL_SUCCESS)

typedef struct belongings {
  cl_mem buffer, image;
  cl_sampler sampler;
  cl_kernel kernel;
  cl_event event;
} belongings;

enum { COUNTED = 8 };

static void count_references(host self, belongings own, cl_uint counts[COUNTED]) {
  REFERENCES(clGetContextInfo, self.context, CL_CONTEXT, counts++);
  REFERENCES(clGetCommandQueueInfo, self.queue, CL_QUEUE, counts++);
  REFERENCES(clGetProgramInfo, self.program, CL_PROGRAM, counts++);
  REFERENCES(clGetMemObjectInfo, own.buffer, CL_MEM, counts++);
  REFERENCES(clGetMemObjectInfo, own.image, CL_MEM, counts++);
  REFERENCES(clGetSamplerInfo, own.sampler, CL_SAMPLER, counts++);
  REFERENCES(clGetKernelInfo, own.kernel, CL_KERNEL, counts++);
  REFERENCES(clGetEventInfo, own.event, CL_EVENT, counts);
}

static belongings create_belongings(host self) {
  cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
  cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 2, .image_height = 1};
  cl_uchar pixels[] = {1, 2, 3, 4, 5, 6, 7, 8};
  return (belongings){
      create_ints(self),
      clCreateImage(self.context, CL_MEM_COPY_HOST_PTR, &format, &shape, pixels, NULL),
      clCreateSampler(self.context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, NULL),
      clCreateKernel(self.program, "add", NULL), clCreateUserEvent(self.context, NULL)};
}

static void release_belongings(belongings own) {
  clReleaseMemObject(own.buffer);
  clReleaseMemObject(own.image);
  clReleaseSampler(own.sampler);
  clReleaseKernel(own.kernel);
  clReleaseEvent(own.event);
}

static void push_all(lua_State *L, host self, belongings own) {
  EXPECT(clobj_lua_push_context(L, self.context) && clobj_lua_push_queue(L, self.queue));
  EXPECT(clobj_lua_push_program(L, self.program));
  EXPECT(clobj_lua_push_typed_buffer(L, own.buffer, "int") && clobj_lua_push_image(L, own.image));
  EXPECT(clobj_lua_push_sampler(L, own.sampler) && clobj_lua_push_kernel(L, own.kernel));
  EXPECT(clobj_lua_push_event(L, own.event) && clobj_lua_push_buffer(L, own.buffer));
  EXPECT(clobj_lua_push_platform(L, self.platform) && clobj_lua_push_device(L, self.device));
}

static void round_trip(host self) {
  belongings own = create_belongings(self);
  lua_State *L = open_state();
  push_all(L, self, own);
  RUN(L, "local context, queue, program, ints, image, sampler, kernel, event, raw, platform, "
         "  device = ...\n"
         "assert(rawequal(queue.context, context) and rawequal(image.context, context))\n"
         "assert(device == context.devices[1] and platform == device.platform)\n"
         "assert(#ints == 4 and ints.type.name == 'int' and #raw == 16 and raw.type == nil)\n"
         "assert(image.width == 2 and sampler.filter_mode == 'nearest')\n"
         "assert(tostring(select(2, queue:enqueue_read_image(image))) == '[1 2 3 4 5 6 7 8]')\n"
         "kernel(queue, 4, ints, 10)\n"
         "program.add(queue, 4, raw, 100)\n"
         "assert(not pcall(kernel, queue, 4, ints, 2.5))\n"
         "event:set_status()\n"
         "return ...");
  size_t count;
  EXPECT(clobj_lua_check_context(L, 1) == self.context);
  EXPECT(clobj_lua_check_queue(L, 2) == self.queue);
  EXPECT(clobj_lua_check_program(L, 3) == self.program);
  EXPECT(clobj_lua_check_typed_buffer(L, 4, "int2", &count) == own.buffer && count == 2);
  EXPECT(clobj_lua_check_image(L, 5) == own.image && clobj_lua_check_sampler(L, 6) == own.sampler);
  EXPECT(clobj_lua_check_kernel(L, 7) == own.kernel && clobj_lua_check_event(L, 8) == own.event);
  EXPECT(clobj_lua_check_buffer(L, -3) == own.buffer);
  EXPECT(clobj_lua_check_platform(L, -2) == self.platform);
  EXPECT(clobj_lua_check_device(L, -1) == self.device && lua_gettop(L) == 11);
  lua_close(L);
  EXPECT(last_int(self, own.buffer) == 114);
  release_belongings(own);
}

static void references(host self) {
  static const char *const endings[] = {"for _, object in ipairs{...} do object:release() end",
                                        "return", NULL};
  belongings own = create_belongings(self);
  cl_uint before[COUNTED], now[COUNTED];
  count_references(self, own, before);
  for (size_t ending = 0; ending < 3; ending++) {
    lua_State *L = open_state();
    push_all(L, self, own);
    count_references(self, own, now);
    for (size_t i = 0; i < COUNTED; i++)
      EXPECT(now[i] > before[i]);
    if (endings[ending])
      RUN(L, endings[ending]);
    if (ending == 1)
      lua_gc(L, LUA_GCCOLLECT);
    if (ending == 2)
      lua_close(L);
    count_references(self, own, now);
    EXPECT(memcmp(now, before, sizeof now) == 0);
    if (ending != 2)
      lua_close(L);
  }
  EXPECT(!clSetUserEventStatus(own.event, CL_COMPLETE));
  release_belongings(own);
}

static void take_back(host self) {
  lua_State *L = open_state();
  clobj_lua_push_queue(L, self.queue);
  clobj_lua_push_program(L, self.program);
  RUN(L, "queue, program = ...\n"
         "kernel, buffer = program:create_kernel('add'), queue.context:create_buffer('int', 4)\n"
         "kernel(queue, 4, buffer, 1)\n"
         "return kernel, buffer, queue.context:create_user_event()");
  cl_mem buffer = clobj_lua_check_buffer(L, 2);
  cl_event event = clobj_lua_check_event(L, 3);
  EXPECT(!clRetainMemObject(buffer) && !clRetainEvent(event));
  EXPECT(!clSetKernelArg(clobj_lua_check_kernel(L, 1), 1, sizeof(cl_int), &(cl_int){1000}));
  RUN(L, "kernel(queue, 4, buffer, 1)");
  lua_close(L);
  EXPECT(last_int(self, buffer) == 2);
  EXPECT(clSetUserEventStatus(event, CL_COMPLETE) == CL_SUCCESS);
  cl_uint count;
  REFERENCES(clGetMemObjectInfo, buffer, CL_MEM, &count);
  EXPECT(count == 1);
  clReleaseMemObject(buffer);
  clReleaseEvent(event);
}

static void ndarrays(host self) {
  cl_mem own = create_ints(self);
  lua_State *L = open_state();
  clobj_lua_push_queue(L, self.queue);
  clobj_lua_push_typed_buffer(L, own, "int");
  RUN(L, "queue, buffer = ...\n"
         "local x = require('opencl.ndarray').array(buffer)\n"
         "assert(x.queue == queue)\n"
         "x[4] = 40\n"
         "given = x:copy() + 1\n"
         "later = given + 1\n"
         "return given");
  EXPECT(last_int(self, own) == 40);

  /* The pending array is computed for the host, whose write then changes no other array. */
  cl_mem given = clobj_lua_check_buffer(L, 1);
  EXPECT(last_int(self, given) == 41);
  EXPECT(!clEnqueueCopyBuffer(self.queue, own, given, 0, 0, 4 * sizeof(cl_int), 0, NULL, NULL));
  RUN(L, "assert(given[4] == 40 and later[4] == 42)");
  lua_close(L);
  clReleaseMemObject(own);
}

static void leak(host self) {
  lua_State *L = open_state();
  clobj_lua_push_context(L, self.context);
  RUN(L, "return (...):create_buffer(16)");
  clRetainMemObject(clobj_lua_check_buffer(L, 1));
  lua_close(L);
}

static int releases;
static void count_release(void *data) {
  releases++;
  free(data);
}

static void given_memory(host self) {
  lua_State *L = open_state();
  cl_int *values = calloc(4, sizeof *values);
  clobj_lua_push_queue(L, self.queue);
  clobj_lua_push_program(L, self.program);
  EXPECT(values && clobj_lua_push_array(L, values, "int", 4, count_release));
  values[3] = 7;
  RUN(L, "local queue, program, array = ...\n"
         "assert(array[4] == 7)\n"
         "array[1] = 5\n"
         "buffer = queue.context:create_buffer(array, { flags = 'use_host_ptr' })\n"
         "program.add(queue, 4, buffer, 1)\n"
         "array:release()\n"
         "return select(2, queue:enqueue_read_buffer(buffer, nil, { blocking = false }))");
  size_t count;
  const cl_int *read = clobj_lua_check_array(L, 1, "int", &count);
  EXPECT(read && count == 4 && read[0] == 6 && read[3] == 8 && releases == 0);
  EXPECT(!clobj_lua_push_array(L, malloc(1), "no such type", 1, count_release) && releases == 1);
  lua_close(L);
  EXPECT(releases == 2);
}

static void lent_memory(host self) {
  lua_State *L = open_state();
  cl_int *values = calloc(4, sizeof *values);
  clobj_lua_push_queue(L, self.queue);
  clobj_array *loan = clobj_lua_lend_array(L, values, "int", 4);
  RUN(L, "queue, array = ...\n"
         "part, gate = array:slice(2), queue.context:create_user_event()\n"
         "buffer = queue.context:create_buffer('int', { 1, 2, 3, 4 })\n"
         "local _, err = pcall(queue.context.create_buffer, queue.context, part,\n"
         "  { flags = 'use_host_ptr' })\n"
         "assert(tostring(err):find('on loan'), 'a buffer over a loan')\n"
         "queue:enqueue_read_buffer(buffer, array, { blocking = false, event_wait_list = gate })");
  EXPECT(clobj_lua_revoke_array(loan, NULL) != CLOBJ_OK);
  RUN(L, "gate:set_status()");
  EXPECT(clobj_lua_revoke_array(loan, NULL) == CLOBJ_OK && values[3] == 4);
  free(values);
  RUN(L, "for _, use in ipairs {\n"
         "  function() return array[1] end, function() part[1] = 1 end,\n"
         "  function() queue:write(buffer, array) end, function() array:bytes() end,\n"
         "} do assert(select(2, pcall(use)).message:find('taken it back')) end");
  lua_close(L);
}

static int wants_buffer(lua_State *L) {
  clobj_lua_check_buffer(L, 1);
  return 0;
}

static int yield_argument(lua_State *L) { return lua_yield(L, 1); }

/* The spec reads the messages. */
static void mistakes(host self) {
  lua_State *L = open_state();
  clobj_owner_hooks(clobj_lua_owner(L))->print = clobj_lua_print_stdio;
  cl_mem buffer = create_ints(self);
  clobj_context *foreign;
  EXPECT(!clobj_context_wrap(NULL, self.context, &foreign, NULL));
  EXPECT(clobj_lua_push_buffer(L, NULL) && !clobj_lua_push_image(L, buffer));
  EXPECT(!clobj_lua_push_typed_buffer(L, buffer, "flaot") && !clobj_lua_push_object(L, foreign));
  EXPECT(!clobj_lua_push_object(L, clobj_lua_owner(L)) && !clobj_lua_lend_array(L, NULL, "int", 1));
  EXPECT(!clobj_lua_check_buffer(L, 1) && clobj_lua_push_typed_buffer(L, buffer, "int"));
  EXPECT(!clobj_lua_check_typed_buffer(L, -1, "float", NULL));
  EXPECT(!clobj_lua_check_typed_buffer(L, -1, "int8", NULL));
  EXPECT(clobj_lua_test_object(L, 7, CLOBJ_CLASS_BUFFER));
  EXPECT(!clobj_lua_test_object(L, 7, CLOBJ_CLASS_IMAGE));
  lua_register(L, "wants_buffer", wants_buffer);
  RUN(L, "assert(select('#', ...) == 7)\n"
         "local buffer = select(7, ...)\n"
         "wants_buffer(buffer)\n"
         "assert(select(2, pcall(wants_buffer, 1)).kind == 'type')\n"
         "buffer:release()\n"
         "return buffer");
  EXPECT(!clobj_lua_test_object(L, 1, CLOBJ_CLASS_BUFFER) && !clobj_lua_check_buffer(L, 1));

  int results;
  lua_State *coroutine = lua_newthread(L);
  lua_pushcfunction(coroutine, yield_argument);
  clobj_lua_push_buffer(coroutine, buffer);
  EXPECT(lua_resume(coroutine, L, 1, &results) == LUA_YIELD);
  EXPECT(clobj_lua_check_buffer(coroutine, -1) == buffer && !clobj_lua_check_queue(coroutine, -1));
  lua_close(L);
  clobj_release(foreign);
  clReleaseMemObject(buffer);
}

static void shared_memory(host self) {
  lua_State *L = open_state();
  cl_int *values = clSVMAlloc(self.context, CL_MEM_READ_WRITE, 4 * sizeof *values, 0);
  clobj_allocation allocation = {CLOBJ_POINTER_SVM, clobj_type_named("int"), .count = 4};
  clobj_lua_push_queue(L, self.queue);
  clobj_lua_push_program(L, self.program);
  EXPECT(values && clobj_lua_push_pointer(L, self.context, values, &allocation));
  RUN(L, "local queue, program, pointer = ...\n"
         "queue:write(pointer, { 1, 2, 3, 4 })\n"
         "program.add(queue, #pointer, pointer, 1)\n"
         "return pointer");
  EXPECT(clobj_lua_check_pointer(L, 1) == values);
  lua_close(L);
  EXPECT(!clEnqueueSVMMap(self.queue, CL_TRUE, CL_MAP_READ, values, 16, 0, NULL, NULL));
  EXPECT(values[3] == 5);
  EXPECT(!clEnqueueSVMUnmap(self.queue, values, 0, NULL, NULL) && !clFinish(self.queue));
  clSVMFree(self.context, values);
}

static void pipes(host self) {
  lua_State *L = open_state();
  cl_mem pipe = clCreatePipe(self.context, 0, 4, 8, NULL, &(cl_int){0});
  EXPECT(pipe && clobj_lua_push_pipe(L, pipe));
  RUN(L, "assert((...).max_packets == 8) return ...");
  EXPECT(clobj_lua_check_pipe(L, 1) == pipe);
  lua_close(L);
  clReleaseMemObject(pipe);
}

int main(int argc, char **argv) {
  static const scenario scenarios[] = {{"round_trip", round_trip},
                                       {"references", references},
                                       {"take_back", take_back},
                                       {"ndarrays", ndarrays},
                                       {"leak", leak},
                                       {"given_memory", given_memory},
                                       {"lent_memory", lent_memory},
                                       {"mistakes", mistakes},
                                       {"shared_memory", shared_memory},
                                       {"pipes", pipes},
                                       {NULL, NULL}};
  return run_scenario(argc, argv, scenarios);
}
