/* Runs a kernel with libclobj alone: cc saxpy.c $(pkg-config --cflags --libs clobj) */
#include <clobj/buffer.h>
#include <clobj/kernel.h>

#include <stdio.h>
#include <string.h>

static const char source[] = "kernel void saxpy(global float *y, global const float *x, float a) {"
                             "  y[get_global_id(0)] += a * x[get_global_id(0)];"
                             "}";

static clobj_context *context;
static clobj_queue *queue;
static clobj_program *program;
static clobj_kernel *kernel;
static clobj_array *array;
static clobj_memory *x, *y;

static clobj_status run(float values[4], clobj_error *error) {
  const clobj_type *type = clobj_type_named("float");
  CLOBJ_TRY(clobj_context_create(NULL, NULL, 0, &context, error));
  CLOBJ_TRY(clobj_queue_create(context, NULL, 0, &queue, error));
  CLOBJ_TRY(clobj_program_create_with_source(context, source, strlen(source), "saxpy.cl", &program,
                                             error));
  CLOBJ_TRY(clobj_program_build(program, NULL, error));
  CLOBJ_TRY(clobj_kernel_create(program, "saxpy", &kernel, error));

  CLOBJ_TRY(clobj_array_wrap(type, 4, values, NULL, NULL, &array, error));
  CLOBJ_TRY(clobj_buffer_create_from(context, array, 0, &x, error));
  CLOBJ_TRY(clobj_buffer_create(context, type, 4, 0, &y, error));

  /* Arguments are checked as they are for a script. A number for a pointer would crash some
   * drivers. */
  if (clobj_kernel_set_number(kernel, 0, clobj_integer(4), error) != CLOBJ_OK)
    printf("refused: %s\n", error->message);

  CLOBJ_TRY(clobj_kernel_set_object(kernel, 0, y, error));
  CLOBJ_TRY(clobj_kernel_set_object(kernel, 1, x, error));
  CLOBJ_TRY(clobj_kernel_set_number(kernel, 2, clobj_real(2.5), error));
  CLOBJ_TRY(clobj_queue_launch(queue, kernel, &(clobj_ndrange){.dimensions = 1, .global = {4}},
                               NULL, error));
  return clobj_queue_read_buffer(queue, y, 0, CLOBJ_WHOLE, array, NULL, error);
}

int main(void) {
  float values[] = {1, 2, 3, 4};
  clobj_error error;
  clobj_status status = run(values, &error);
  if (status == CLOBJ_OK) {
    printf("%g %g %g %g\n", values[0], values[1], values[2], values[3]);
  } else {
    fprintf(stderr, "%s\n%s", error.message, error.log ? error.log : "");
    clobj_error_clear(&error);
  }

  const void *objects[] = {context, queue, program, kernel, array, x, y};
  for (size_t i = 0; i < sizeof objects / sizeof *objects; i++)
    clobj_release(objects[i]);
  return status != CLOBJ_OK;
}
