#include "layer/objects.h"
#include "layer/table.h"

static cl_mem note_memory(cl_mem memory) {
  table_add(HANDLE_MEMORY, memory, 0);
  return memory;
}

static cl_sampler note_sampler(cl_sampler sampler) {
  table_add(HANDLE_SAMPLER, sampler, 0);
  return sampler;
}

static cl_mem CL_API_CALL create_buffer(cl_context context, cl_mem_flags flags, size_t size,
                                        void *host, cl_int *code) {
  return note_memory(driver.clCreateBuffer(context, flags, size, host, code));
}

static cl_mem CL_API_CALL create_buffer_with_properties(cl_context context,
                                                        const cl_mem_properties *properties,
                                                        cl_mem_flags flags, size_t size, void *host,
                                                        cl_int *code) {
  return note_memory(
      driver.clCreateBufferWithProperties(context, properties, flags, size, host, code));
}

static cl_mem CL_API_CALL create_sub_buffer(cl_mem buffer, cl_mem_flags flags,
                                            cl_buffer_create_type type, const void *region,
                                            cl_int *code) {
  return note_memory(driver.clCreateSubBuffer(buffer, flags, type, region, code));
}

static cl_mem CL_API_CALL create_image(cl_context context, cl_mem_flags flags,
                                       const cl_image_format *format, const cl_image_desc *shape,
                                       void *host, cl_int *code) {
  return note_memory(driver.clCreateImage(context, flags, format, shape, host, code));
}

static cl_mem CL_API_CALL create_image_with_properties(
    cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
    const cl_image_format *format, const cl_image_desc *shape, void *host, cl_int *code) {
  return note_memory(
      driver.clCreateImageWithProperties(context, properties, flags, format, shape, host, code));
}

static cl_mem CL_API_CALL create_image_2d(cl_context context, cl_mem_flags flags,
                                          const cl_image_format *format, size_t width,
                                          size_t height, size_t row_pitch, void *host,
                                          cl_int *code) {
  return note_memory(
      driver.clCreateImage2D(context, flags, format, width, height, row_pitch, host, code));
}

static cl_mem CL_API_CALL create_image_3d(cl_context context, cl_mem_flags flags,
                                          const cl_image_format *format, size_t width,
                                          size_t height, size_t depth, size_t row_pitch,
                                          size_t slice_pitch, void *host, cl_int *code) {
  return note_memory(driver.clCreateImage3D(context, flags, format, width, height, depth, row_pitch,
                                            slice_pitch, host, code));
}

static cl_mem CL_API_CALL create_pipe(cl_context context, cl_mem_flags flags, cl_uint packet_size,
                                      cl_uint packets, const cl_pipe_properties *properties,
                                      cl_int *code) {
  return note_memory(driver.clCreatePipe(context, flags, packet_size, packets, properties, code));
}

static cl_mem CL_API_CALL create_from_gl_buffer(cl_context context, cl_mem_flags flags,
                                                cl_GLuint buffer, cl_int *code) {
  return note_memory(driver.clCreateFromGLBuffer(context, flags, buffer, code));
}

static cl_mem CL_API_CALL create_from_gl_texture(cl_context context, cl_mem_flags flags,
                                                 cl_GLenum target, cl_GLint level,
                                                 cl_GLuint texture, cl_int *code) {
  return note_memory(driver.clCreateFromGLTexture(context, flags, target, level, texture, code));
}

static cl_mem CL_API_CALL create_from_gl_renderbuffer(cl_context context, cl_mem_flags flags,
                                                      cl_GLuint buffer, cl_int *code) {
  return note_memory(driver.clCreateFromGLRenderbuffer(context, flags, buffer, code));
}

static cl_sampler CL_API_CALL create_sampler(cl_context context, cl_bool normalized,
                                             cl_addressing_mode addressing, cl_filter_mode filter,
                                             cl_int *code) {
  return note_sampler(driver.clCreateSampler(context, normalized, addressing, filter, code));
}

static cl_sampler CL_API_CALL create_sampler_with_properties(
    cl_context context, const cl_sampler_properties *properties, cl_int *code) {
  return note_sampler(driver.clCreateSamplerWithProperties(context, properties, code));
}

/* Each entry is released before its object, since another thread may be given the same handle as
 * soon as the driver has freed it. */

static cl_int CL_API_CALL retain_memory(cl_mem memory) {
  table_retain(HANDLE_MEMORY, memory);
  return driver.clRetainMemObject(memory);
}

static cl_int CL_API_CALL release_memory(cl_mem memory) {
  table_release(HANDLE_MEMORY, memory, NULL);
  return driver.clReleaseMemObject(memory);
}

static cl_int CL_API_CALL retain_sampler(cl_sampler sampler) {
  table_retain(HANDLE_SAMPLER, sampler);
  return driver.clRetainSampler(sampler);
}

static cl_int CL_API_CALL release_sampler(cl_sampler sampler) {
  table_release(HANDLE_SAMPLER, sampler, NULL);
  return driver.clReleaseSampler(sampler);
}

void objects_install(cl_icd_dispatch *functions) {
  functions->clCreateBuffer = create_buffer;
  functions->clCreateBufferWithProperties = create_buffer_with_properties;
  functions->clCreateSubBuffer = create_sub_buffer;
  functions->clCreateImage = create_image;
  functions->clCreateImageWithProperties = create_image_with_properties;
  functions->clCreateImage2D = create_image_2d;
  functions->clCreateImage3D = create_image_3d;
  functions->clCreatePipe = create_pipe;
  functions->clCreateFromGLBuffer = create_from_gl_buffer;
  functions->clCreateFromGLTexture = create_from_gl_texture;
  functions->clCreateFromGLRenderbuffer = create_from_gl_renderbuffer;
  functions->clCreateSampler = create_sampler;
  functions->clCreateSamplerWithProperties = create_sampler_with_properties;
  functions->clRetainMemObject = retain_memory;
  functions->clReleaseMemObject = release_memory;
  functions->clRetainSampler = retain_sampler;
  functions->clReleaseSampler = release_sampler;
}
