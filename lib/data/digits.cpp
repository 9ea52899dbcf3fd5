#include "data/digits.h"

#include <charconv>

static constexpr int room = 24;
static constexpr auto scientific = std::chars_format::scientific;

char *clobj_float_digits(char *text, float value) {
  return std::to_chars(text, text + room, value, scientific).ptr;
}

char *clobj_double_digits(char *text, double value) {
  return std::to_chars(text, text + room, value, scientific).ptr;
}

bool clobj_read_double(const char *text, const char *end, bool hexadecimal, double *value) {
  auto format = hexadecimal ? std::chars_format::hex : std::chars_format::general;
  std::from_chars_result result = std::from_chars(text, end, *value, format);
  return result.ec == std::errc() && result.ptr == end;
}
