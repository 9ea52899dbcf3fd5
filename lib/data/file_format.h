/* What a file's name says that it holds. */
#ifndef CLOBJ_DATA_FILE_FORMAT_H
#define CLOBJ_DATA_FILE_FORMAT_H

#include <clobj/file.h>

#include <stdio.h>

#define FORMAT_NPY "npy"
#define FORMAT_PNG "PNG"
#define FORMAT_RAW "raw"
#define FORMAT_TEXT "text"
#define FORMAT_NUMBERS "numbers"

/* The format that a path's extension stands for, or "" where it stands for none. */
const char *clobj_format_of_name(const char *path);
/* The format that the first bytes of an open file show, as for clobj_file_format. It is rewound. */
const char *clobj_format_of_content(FILE *file);

#endif
