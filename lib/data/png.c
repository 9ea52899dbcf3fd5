/* Reading and writing PNG files, through libpng. */
#include "core/object.h"
#include "data/file_format.h"
#include "data/number.h"
#include "data/scalar.h"
#include "data/stream.h"

#include <clobj/convert.h>
#include <clobj/file.h>

#include <limits.h>
#include <png.h>

enum { CHANNELS = 4 };
/* No stream inflates to more than 1032 times its size, and a pixel takes at least a bit. */
#define MOST_PIXELS_PER_BYTE ((size_t)1032 * 8)

static clobj_status check_pixel(const clobj_type *type, clobj_error *error) {
  const clobj_layout *layout = clobj_type_layout(type);
  if (layout->kind == CLOBJ_TYPE_VECTOR && layout->count == CHANNELS)
    return CLOBJ_OK;
  return CLOBJ_FAIL(error, CLOBJ_ERROR_TYPE,
                    "a PNG's pixels are vectors of four, such as float4 or uchar4, not %s",
                    layout->name);
}

typedef struct reader {
  png_structp png;
  png_infop info;
  size_t width, file_size;
  int grey_depth; /* the bits of a sample, in a grey file; otherwise 0 */
  clobj_array *samples;
  clobj_error *error;
} reader;

static void on_error(png_structp png, png_const_charp message) {
  clobj_error_set(png_get_error_ptr(png), CLOBJ_ERROR_VALUE, 0, "it is no valid PNG (%s)", message);
  png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message) {
  (void)png;
  (void)message;
}

/* This avoids libpng's simplified reader, which corrects gamma and so changes the samples. */
static clobj_status read_samples(reader *self) {
  png_structp png = self->png;
  png_set_user_limits(png, CLOBJ_MAX_PNG_SIDE, CLOBJ_MAX_PNG_SIDE);
  png_read_info(png, self->info);
  self->width = png_get_image_width(png, self->info);
  size_t height = png_get_image_height(png, self->info);
  if (self->width * height / MOST_PIXELS_PER_BYTE > self->file_size)
    png_error(png, "too short for its size");

  bool wide = png_get_bit_depth(png, self->info) == 16;
  if (png_get_color_type(png, self->info) == PNG_COLOR_TYPE_GRAY)
    self->grey_depth = png_get_bit_depth(png, self->info);

  png_set_expand(png);
  png_set_gray_to_rgb(png);
  png_set_add_alpha(png, 0xffff, PNG_FILLER_AFTER);
  if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
    png_set_swap(png);
  int passes = png_set_interlace_handling(png);
  png_read_update_info(png, self->info);

  const clobj_type *pixel = clobj_type_builtin(wide ? CLOBJ_USHORT : CLOBJ_UCHAR, CHANNELS);
  void *data;
  CLOBJ_TRY(clobj_array_create(pixel, self->width * height, &self->samples, self->error));
  CLOBJ_TRY(clobj_array_data(self->samples, &data, self->error));
  while (passes-- > 0)
    for (size_t row = 0; row < height; row++)
      png_read_row(png, (png_bytep)data + row * self->width * clobj_type_size(pixel), NULL);
  png_read_end(png, NULL);
  return CLOBJ_OK;
}

static clobj_status read_file(reader *self, FILE *file) {
  self->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, self->error, on_error, on_warning);
  self->info = self->png ? png_create_info_struct(self->png) : NULL;
  if (!self->info)
    return CLOBJ_FAIL(self->error, CLOBJ_ERROR_MEMORY, "out of host memory");
  if (setjmp(png_jmpbuf(self->png)))
    return CLOBJ_ERROR_VALUE;
  png_init_io(self->png, file);
  return read_samples(self);
}

/* libpng stretches grey samples of 1, 2 or 4 bits over 0 to 255. This gives back the file's own. */
static void restore_samples(clobj_array *samples, int depth) {
  unsigned factor = UINT8_MAX / ((1u << depth) - 1);
  png_byte *data;
  clobj_array_data(samples, (void **)&data, NULL);
  for (size_t i = 0; i < clobj_array_nbytes(samples); i++)
    data[i] /= factor;
}

static clobj_status convert_samples(const reader *self, const clobj_type *type, clobj_array **array,
                                    clobj_error *error) {
  clobj_array *samples = self->samples;
  clobj_scalar held = clobj_type_layout(clobj_array_type(samples))->scalar;
  clobj_scalar wanted = clobj_type_layout(type)->scalar;
  if (scalar_rows[wanted].family != 'f') {
    if (self->grey_depth > 0 && self->grey_depth < CHAR_BIT)
      restore_samples(samples, self->grey_depth);
    return clobj_array_convert(samples, type, array, error);
  }

  void *from, *to;
  CLOBJ_TRY(clobj_array_create(type, clobj_array_count(samples), array, error));
  clobj_array_data(samples, &from, NULL);
  clobj_array_data(*array, &to, NULL);
  for (size_t i = 0; i < clobj_array_count(samples) * CHANNELS; i++) {
    double sample = (double)get_integer(held, (char *)from + i * scalar_rows[held].size);
    put_real(wanted, sample / (double)scalar_rows[held].greatest,
             (char *)to + i * scalar_rows[wanted].size);
  }
  return CLOBJ_OK;
}

clobj_status clobj_array_load_png(const char *path, const clobj_type *type, clobj_array **array,
                                  size_t *width, clobj_error *error) {
  reader self = {.error = error};
  FILE *file;
  CLOBJ_TRY(check_pixel(type, error));
  CLOBJ_TRY(clobj_open_input(path, &file, &self.file_size, error));
  clobj_status status = read_file(&self, file);
  png_destroy_read_struct(&self.png, &self.info, NULL);
  fclose(file);
  if (status == CLOBJ_OK)
    status = convert_samples(&self, type, array, error);
  if (status != CLOBJ_OK)
    clobj_error_prefix(error, "%s: ", path);
  clobj_release(self.samples);
  *width = self.width;
  return status;
}

static png_byte to_sample(clobj_number number) {
  double value = clobj_number_as_double(number);
  if (number.kind == CLOBJ_NUMBER_REAL)
    value = value * UINT8_MAX + 0.5;

  if (value >= UINT8_MAX)
    return UINT8_MAX;
  return value > 0 ? (png_byte)value : 0; /* NaN gives 0 too */
}

static clobj_status write_samples(png_image *image, const png_byte *samples, const char *path,
                                  clobj_error *error) {
  FILE *file;
  CLOBJ_TRY(clobj_open_output(path, &file, error));
  clobj_status status = CLOBJ_OK;
  if (!png_image_write_to_stdio(image, file, 0, samples, 0, NULL))
    status = CLOBJ_FAIL(error, CLOBJ_ERROR_IO, "cannot write %s: %s", path, image->message);
  return clobj_close_output(file, path, status, error);
}

clobj_status clobj_array_save_png(clobj_array *array, const char *path, size_t width,
                                  clobj_error *error) {
  size_t count = clobj_array_count(array);
  void *data;
  const char *format = clobj_format_of_name(path);
  if (format[0] != '\0' && strcmp(format, FORMAT_PNG) != 0)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE,
                      "%s: that extension stands for another format than PNG; name it .png", path);
  CLOBJ_TRY(check_pixel(clobj_array_type(array), error));
  if (width == 0 || count == 0 || count % width != 0 || width > CLOBJ_MAX_PNG_SIDE ||
      count / width > CLOBJ_MAX_PNG_SIDE)
    return CLOBJ_FAIL(error, CLOBJ_ERROR_VALUE,
                      "%zu pixels do not make a PNG of width %zu, with sides from 1 to %d", count,
                      width, CLOBJ_MAX_PNG_SIDE);

  CLOBJ_TRY(clobj_array_data(array, &data, error));
  png_byte *samples = clobj_allocate(count, CHANNELS, error);
  if (!samples)
    return CLOBJ_ERROR_MEMORY;
  clobj_scalar scalar = clobj_type_layout(clobj_array_type(array))->scalar;
  for (size_t i = 0; i < count * CHANNELS; i++)
    samples[i] = to_sample(clobj_number_load(scalar, (char *)data + i * scalar_rows[scalar].size));

  png_image image = {.version = PNG_IMAGE_VERSION,
                     .width = (png_uint_32)width,
                     .height = (png_uint_32)(count / width),
                     .format = PNG_FORMAT_RGBA};
  clobj_status status = write_samples(&image, samples, path, error);
  free(samples);
  return status;
}
