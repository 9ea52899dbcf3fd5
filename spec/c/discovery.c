/* The C interface to devices, queries and a host's own handles. Prints what it finds. */
#include <clobj/buffer.h>
#include <clobj/image.h>
#include <clobj/info.h>
#include <clobj/match.h>
#include <clobj/sampler.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static void on_signal(int number) { (void)number; }

static bool handlers_kept(void) {
  struct sigaction user, interrupt, fault;
  sigaction(SIGUSR1, NULL, &user);
  sigaction(SIGINT, NULL, &interrupt);
  sigaction(SIGBUS, NULL, &fault);
  return user.sa_handler == on_signal && interrupt.sa_handler == on_signal &&
         fault.sa_handler == on_signal;
}

static clobj_status show_device(const clobj_device *device, clobj_error *error) {
  char *name;
  cl_uint units;
  clobj_list sizes;
  CLOBJ_TRY(clobj_device_get_name(device, &name, error));
  CLOBJ_TRY(clobj_device_get_max_compute_units(device, &units, error));
  CLOBJ_TRY(clobj_device_get_max_work_item_sizes(device, &sizes, error));
  printf("%s: %u units, %zu dimensions\n", name, units, sizes.count);
  free(name);
  free(sizes.items);
  return CLOBJ_OK;
}

static clobj_status wrap_image(clobj_context *context, clobj_error *error) {
  cl_image_format format = {CL_RGBA, CL_FLOAT};
  cl_image_desc description = {
      .image_type = CL_MEM_OBJECT_IMAGE1D_ARRAY, .image_width = 3, .image_array_size = 2};
  cl_mem handle = clCreateImage(clobj_handle(context), 0, &format, &description, NULL, NULL);
  clobj_memory *image;
  CLOBJ_TRY(clobj_image_wrap(clobj_context_owner(context), handle, &image, error));
  clReleaseMemObject(handle);
  clobj_image_shape shape = clobj_image_shape_of(image);
  printf("%zu by %zu of %s\n", shape.width, shape.array_size,
         clobj_type_name(clobj_memory_type(image)));
  clobj_release(image);
  return CLOBJ_OK;
}

static clobj_status wrap_sampler(clobj_context *context, clobj_error *error) {
  cl_sampler handle =
      clCreateSampler(clobj_handle(context), CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_LINEAR, NULL);
  clobj_sampler *sampler;
  cl_uint mode;
  CLOBJ_TRY(clobj_sampler_wrap(clobj_context_owner(context), handle, &sampler, error));
  clReleaseSampler(handle);
  CLOBJ_TRY(clobj_sampler_get_addressing_mode(sampler, &mode, error));
  puts(clobj_name_of(CLOBJ_NAMES_ADDRESSING_MODE, mode));
  clobj_release(sampler);
  return CLOBJ_OK;
}

static clobj_status wrap_sub_buffer(clobj_context *context, clobj_error *error) {
  size_t step = clobj_device_facts_of(clobj_device_of(context))->base_alignment;
  cl_mem whole = clCreateBuffer(clobj_handle(context), 0, 2 * step, NULL, NULL);
  cl_mem handle = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){step, step}, NULL);
  clobj_memory *part;
  CLOBJ_TRY(clobj_buffer_wrap(clobj_context_owner(context), handle, NULL, &part, error));
  clobj_memory *parent = clobj_memory_parent(part);
  puts(parent && clobj_handle(parent) == whole ? "has its parent" : "has no parent");
  clobj_release(part);
  clReleaseMemObject(handle);
  clReleaseMemObject(whole);
  return CLOBJ_OK;
}

static clobj_status run(clobj_error *error) {
  clobj_device *device;
  clobj_context *context;
  CLOBJ_TRY(clobj_device_find(NULL, &device, error));
  CLOBJ_TRY(show_device(device, error));
  CLOBJ_TRY(clobj_context_create(NULL, &device, 1, &context, error));
  CLOBJ_TRY(wrap_image(context, error));
  CLOBJ_TRY(wrap_sampler(context, error));
  CLOBJ_TRY(wrap_sub_buffer(context, error));
  clobj_release(context);
  return CLOBJ_OK;
}

int main(void) {
  signal(SIGUSR1, on_signal);
  signal(SIGINT, on_signal);
  signal(SIGBUS, on_signal);
  clobj_error error;
  if (run(&error) != CLOBJ_OK) {
    fprintf(stderr, "%s\n", error.message);
    return 1;
  }
  puts(handlers_kept() ? "handlers kept" : "handlers replaced");
  return 0;
}
