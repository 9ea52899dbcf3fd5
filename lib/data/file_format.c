#include "data/file_format.h"
#include "core/object.h"
#include "data/npy.h"
#include "data/stream.h"

#include <string.h>
#include <strings.h>

enum { SAMPLE_BYTES = 4096, MOST_SPELLINGS = 4 };

/* The formats that people have their data in. Only the first two can be read; the others are here
 * so that they are not mistaken for raw bytes. */
static const struct {
  const char *name;
  const char *magic[MOST_SPELLINGS];
  const char *extensions[MOST_SPELLINGS];
} formats[] = {
    {FORMAT_NPY, {NPY_MAGIC}, {".npy"}},
    {FORMAT_PNG, {"\x89PNG"}, {".png"}},
    {FORMAT_RAW, {NULL}, {".bin", ".raw", ".dat"}},
    {FORMAT_TEXT, {NULL}, {".csv", ".tsv", ".txt", ".json"}},
    {"zip", {"PK\x03\x04"}, {".npz", ".zip", ".pt", ".xlsx"}},
    {"gzip", {"\x1f\x8b\x08"}, {".gz"}},
    {"pickle", {"\x80\x04\x95", "\x80\x05\x95", "\x80\x04\x63numpy"}, {".pkl", ".pickle"}},
    {"HDF5", {"\x89HDF"}, {".h5", ".hdf5"}},
    {"MATLAB", {"MATLAB "}, {".mat"}},
    {"FITS", {"SIMPLE  ="}, {".fits"}},
    {"JPEG", {"\xff\xd8\xff\xe0", "\xff\xd8\xff\xe1", "\xff\xd8\xff\xdb"}, {".jpg", ".jpeg"}},
    {"GIF", {"GIF87a", "GIF89a"}, {".gif"}},
    {"TIFF", {"II*"}, {".tif", ".tiff"}},
    {"BMP", {NULL}, {".bmp"}},
    {"Netpbm", {"P5\n", "P6\n", "P5 ", "P6 "}, {".pgm", ".ppm"}},
    {"RIFF", {"RIFF"}, {".wav", ".webp"}},
};

const char *clobj_format_of_name(const char *path) {
  const char *extension = strrchr(path, '.');
  for (size_t i = 0; extension && i < COUNT_OF(formats); i++)
    for (size_t k = 0; k < MOST_SPELLINGS && formats[i].extensions[k]; k++)
      if (strcasecmp(extension, formats[i].extensions[k]) == 0)
        return formats[i].name;
  return "";
}

static bool starts_with(const unsigned char *bytes, size_t length, const char *prefix) {
  return length >= strlen(prefix) && memcmp(bytes, prefix, strlen(prefix)) == 0;
}

/* Looks at every `step`-th byte. Text has no control characters, and either is mostly ASCII or has
 * several lines. A table of numbers may have a heading. */
static const char *classify_text(const unsigned char *bytes, size_t length, size_t step) {
  size_t total = 0, ascii = 0, lines = 0, digits = 0, numeric = 0;
  for (size_t i = 0; i < length; i += step) {
    unsigned char byte = bytes[i];
    if (byte < ' ' && byte != '\t' && byte != '\r' && byte != '\n')
      return FORMAT_RAW;
    total++;
    ascii += byte <= '~';
    lines += byte == '\n';
    digits += byte >= '0' && byte <= '9';
    numeric += strchr("0123456789+-.eE,;[] \t\r\n", byte) != NULL;
  }

  bool mostly_ascii = 4 * ascii >= 3 * total, mostly_numeric = 4 * numeric >= 3 * total;
  if (total == 0 || (!mostly_ascii && lines < 2))
    return FORMAT_RAW;
  return digits > 0 && mostly_numeric ? FORMAT_NUMBERS : FORMAT_TEXT;
}

const char *clobj_format_of_content(FILE *file) {
  unsigned char sample[SAMPLE_BYTES];
  size_t length = fread(sample, 1, sizeof sample, file);
  rewind(file);

  for (size_t i = 0; i < COUNT_OF(formats); i++)
    for (size_t k = 0; k < MOST_SPELLINGS && formats[i].magic[k]; k++)
      if (starts_with(sample, length, formats[i].magic[k]))
        return formats[i].name;

  /* Byte order marks: of UTF-8, and of UTF-16, in which every other byte of ASCII text is 0. */
  if (starts_with(sample, length, "\xef\xbb\xbf"))
    return classify_text(sample + 3, length - 3, 1);
  if (starts_with(sample, length, "\xff\xfe") && length > 3 && sample[3] == 0)
    return classify_text(sample + 2, length - 2, 2);
  if (starts_with(sample, length, "\xfe\xff") && length > 3 && sample[2] == 0)
    return classify_text(sample + 3, length - 3, 2);
  return classify_text(sample, length, 1);
}

clobj_status clobj_file_format(const char *path, const char **format, clobj_error *error) {
  FILE *file;
  size_t size;
  CLOBJ_TRY(clobj_open_input(path, &file, &size, error));
  *format = clobj_format_of_content(file);
  fclose(file);
  return CLOBJ_OK;
}
