#include "source/string_list.h"

#include "core/object.h"

clobj_status clobj_strings_add(clobj_strings *list, char *string, clobj_error *error) {
  if (!string || clobj_reserve(&list->items, &list->capacity, list->count + 1, sizeof string,
                               error) != CLOBJ_OK) {
    free(string);
    return CLOBJ_ERROR_MEMORY;
  }
  list->items[list->count++] = string;
  return CLOBJ_OK;
}

void clobj_strings_clear(clobj_strings *list) {
  for (size_t i = 0; i < list->count; i++)
    free(list->items[i]);
  free(list->items);
  *list = (clobj_strings){0};
}
