/* The parser from C: dialects, headers that are no files, leniency, and several threads at once. */
#include <clobj/source.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The type of the first kernel's first parameter, or the kind of failure. */
static const char *first_type(const char *text, clobj_parse_options options) {
  clobj_source *source;
  clobj_status status = clobj_source_parse(text, strlen(text), &options, &source, NULL);
  if (status != CLOBJ_OK)
    return clobj_status_name(status);
  const char *name = clobj_type_name(clobj_source_kernel(source, 0)->parameters[0].type);
  clobj_release(source);
  return name;
}

static void *parse_often(void *type) {
  char options[32];
  snprintf(options, sizeof options, "-DT=%s", (const char *)type);
  for (int i = 0; i < 10; i++)
    if (strcmp(first_type("kernel void A(global T *a) {}",
                          (clobj_parse_options){.build_options = options}),
               type) != 0)
      return "wrong";
  return type;
}

int main(void) {
  const char *chosen = "#if defined(cl_khr_fp16)\ntypedef half T;\n"
                       "#elif __OPENCL_C_VERSION__ == 300 && __IMAGE_SUPPORT__\ntypedef double T;\n"
                       "#else\ntypedef float T;\n#endif\nkernel void A(global T *a) {}";
  const clobj_dialect dialects[] = {
      {120, 120, "cl_khr_fp16", false}, {300, 300, "cl_khr_fp64", true}, {120, 300, "", true}};
  for (int i = 0; i < 3; i++)
    printf("%s ", first_type(chosen, (clobj_parse_options){.dialect = &dialects[i]}));

  const clobj_header header = {"types/t.h", "typedef short2 T;"};
  printf("%s\n", first_type("#include \"types/t.h\"\nkernel void A(T a) {}",
                            (clobj_parse_options){.headers = &header, .header_count = 1}));

  const char *vendor = "kernel void A(global int *a) { *a = vendor_magic(); }";
  const clobj_parse_options lenient = {.lenient = true};
  printf("%s %s %s\n", first_type(vendor, (clobj_parse_options){0}), first_type(vendor, lenient),
         first_type("typedef vendor_t T; kernel void A(global T *a) {}", lenient));

  char *types[] = {"uchar", "long4", "float", "int2"};
  pthread_t threads[4];
  for (int i = 0; i < 4; i++)
    if (pthread_create(&threads[i], NULL, parse_often, types[i]) != 0)
      return EXIT_FAILURE;
  for (int i = 0; i < 4; i++) {
    void *result;
    pthread_join(threads[i], &result);
    printf("%s%c", (const char *)result, i < 3 ? ' ' : '\n');
  }
  return EXIT_SUCCESS;
}
