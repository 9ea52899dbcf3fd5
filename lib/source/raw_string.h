/* Some projects wrap a kernel file in R"( and )", so that C++ can #include it as a string. */
#ifndef CLOBJ_SOURCE_RAW_STRING_H
#define CLOBJ_SOURCE_RAW_STRING_H

/* If `text` is nothing but raw strings and comments, overwrites all that is outside the strings
 * with spaces, so that lines and columns stay as they are. Any other text is left alone. */
void clobj_unwrap_raw_strings(char *text);

#endif
