#include "data/pairing.h"

#include <ctype.h>
#include <strings.h>

enum { MOST_LANES = 16, NO_LANE = MOST_LANES };

void clobj_pairing_clear(clobj_pairing *pairing) {
  free(pairing->from.items);
  free(pairing->to.items);
  free(pairing->unused.items);
}

bool clobj_names_padding(const char *name, size_t length) {
  const char *end = name + length;
  while (name < end && *name == '_')
    name++;
  while (end > name && (end[-1] == '_' || (end[-1] >= '0' && end[-1] <= '9')))
    end--;

  length = (size_t)(end - name);
  return (length == strlen("pad") || length == strlen("padding")) &&
         strncasecmp(name, "padding", length) == 0;
}

static bool is_padding(clobj_field field) {
  return clobj_names_padding(field.name, strlen(field.name));
}

/* The lane that OpenCL C or PyOpenCL calls by this name, in either case, or NO_LANE. */
static size_t lane_named(const char *name) {
  static const char *const letters[] = {"xyzw", "rgba"};
  int first = tolower((unsigned char)name[0]);
  for (size_t i = 0; i < COUNT_OF(letters); i++)
    if (strlen(name) == 1 && strchr(letters[i], first))
      return (size_t)(strchr(letters[i], first) - letters[i]);
  if (first != 's' || name[1] == '\0')
    return NO_LANE;

  /* The eleventh lane is sa in OpenCL C, and s10 in PyOpenCL. */
  char *end;
  unsigned long lane = strtoul(name + 1, &end, name[2] == '\0' ? 16 : 10);
  return *end == '\0' && lane < MOST_LANES ? lane : NO_LANE;
}

static bool has_fields(const clobj_type *type) {
  while (clobj_type_layout(type)->kind == CLOBJ_TYPE_ARRAY)
    type = clobj_type_layout(type)->element;
  return clobj_type_layout(type)->fields;
}

static clobj_type_kind kind_of(const clobj_type *type) { return clobj_type_layout(type)->kind; }

/* The member at `index` of a member, with its offset from the start of the element. */
static clobj_field member_of(clobj_field parent, size_t index) {
  clobj_field member = clobj_type_member(parent.type, index);
  member.offset += parent.offset;
  return member;
}

/* How many numbers a type has outside the fields that are named as padding. */
static size_t count_data(const clobj_type *type) {
  const clobj_layout *layout = clobj_type_layout(type);
  if (layout->kind == CLOBJ_TYPE_ARRAY)
    return layout->count * count_data(layout->element);
  if (!layout->fields)
    return layout->count;

  size_t count = 0;
  for (size_t i = 0; i < layout->count; i++)
    if (clobj_type_fills(type, i) && !is_padding(layout->fields[i]))
      count += count_data(layout->fields[i].type);
  return count;
}

/* A vector of three takes the room of four, so it also takes four numbers. */
static bool fills_vector(const clobj_type *held, const clobj_type *wanted) {
  if (kind_of(wanted) != CLOBJ_TYPE_VECTOR)
    return false;
  size_t count = count_data(held), lanes = clobj_type_numbers(wanted);
  return count == lanes || (count == 4 && lanes == 3);
}

static clobj_status append(clobj_runs *runs, clobj_field member, clobj_error *error) {
  return clobj_runs_append(runs, member.type, member.offset, SELECT_LISTED, error);
}

static clobj_status pair_in_order(clobj_pairing *self, clobj_field held, clobj_field wanted,
                                  clobj_error *error) {
  CLOBJ_TRY(append(&self->from, held, error));
  return append(&self->to, wanted, error);
}

/* Adds the scalars of a member to a list that has room for them, and returns its new length. */
static size_t list_scalars(clobj_field member, clobj_field *scalars, size_t count) {
  const clobj_layout *layout = clobj_type_layout(member.type);
  if (layout->kind == CLOBJ_TYPE_SCALAR) {
    scalars[count] = member;
    return count + 1;
  }
  for (size_t i = 0; layout->size > 0 && i < layout->count; i++) {
    clobj_field part = member_of(member, i);
    if (clobj_type_fills(member.type, i) && !is_padding(part))
      count = list_scalars(part, scalars, count);
  }
  return count;
}

/* The ways to name lanes. They do not mix: in the fields x, y, a, b the last two are no colours. */
typedef enum lane_naming { COORDINATES, COLOURS, NUMBERED, NAMING_COUNT } lane_naming;

static lane_naming naming_of(const char *name) {
  if (strlen(name) > 1)
    return NUMBERED;
  return strpbrk(name, "xyzwXYZW") ? COORDINATES : COLOURS;
}

/* The lanes that the scalars are named for in one of those ways, with a bit for each. */
static unsigned named_lanes(const clobj_field *scalars, size_t count, lane_naming naming) {
  unsigned lanes = 0;
  for (size_t i = 0; i < count; i++)
    if (naming_of(scalars[i].name) == naming)
      lanes |= 1u << lane_named(scalars[i].name);
  return lanes;
}

/* Whether the scalars are named for the first `count` lanes, in any order. */
static bool are_lanes(const clobj_field *scalars, size_t count) {
  for (lane_naming naming = 0; naming < NAMING_COUNT; naming++)
    if (named_lanes(scalars, count, naming) == (1u << count) - 1)
      return true;
  return false;
}

/* Fails where taking the scalars in order would contradict their names, as with id, x, y, z. Names
 * count only if the first two lanes are among them, since u, v, w and a, b, c name no lanes. A w or
 * an a may stand anywhere, as in x, y, w, h. */
static clobj_status check_lane_order(const clobj_field *scalars, size_t count,
                                     const clobj_type *vector, clobj_error *error) {
  enum { FIRST_TWO_LANES = 0x3, FOURTH_LANE = 3 };
  for (size_t i = 0; i < count; i++) {
    const char *name = scalars[i].name;
    size_t lane = lane_named(name);
    if (lane == i || lane == NO_LANE || lane == FOURTH_LANE)
      continue;
    if ((named_lanes(scalars, count, naming_of(name)) & FIRST_TWO_LANES) == FIRST_TWO_LANES)
      return CLOBJ_FAIL(error, CLOBJ_ERROR_TYPE,
                        "field '%s' would become lane %zu of %s, not lane %zu; put the fields in "
                        "the order of the lanes, or name every one for its lane",
                        name, i, clobj_type_name(vector), lane);
  }
  return CLOBJ_OK;
}

/* `held` must fill the vector `wanted`. */
static clobj_status pair_lanes(clobj_pairing *self, clobj_field held, clobj_field wanted,
                               clobj_error *error) {
  clobj_field scalars[MOST_LANES];
  size_t count = list_scalars(held, scalars, 0);
  bool by_name = are_lanes(scalars, count);
  if (!by_name)
    CLOBJ_TRY(check_lane_order(scalars, count, wanted.type, error));

  for (size_t i = 0; i < count; i++) {
    size_t lane = by_name ? lane_named(scalars[i].name) : i;
    if (lane < clobj_type_numbers(wanted.type))
      CLOBJ_TRY(pair_in_order(self, scalars[i], member_of(wanted, lane), error));
    else
      CLOBJ_TRY(append(&self->unused, scalars[i], error));
  }
  return CLOBJ_OK;
}

/* PyOpenCL stores the fields x to w of its vectors under the names s0 to s3. */
static bool find_field(const clobj_type *type, const char *name, clobj_field *field) {
  static const char *const lanes[] = {"x", "y", "z", "w"};
  if (clobj_type_find_field(type, name, field))
    return true;
  size_t lane = name[0] == 's' ? lane_named(name) : NO_LANE;
  return lane < COUNT_OF(lanes) && clobj_type_find_field(type, lanes[lane], field);
}

static clobj_status pair_members(clobj_pairing *self, clobj_field held, clobj_field wanted,
                                 clobj_error *error);

static clobj_status pair_by_name(clobj_pairing *self, clobj_field held, clobj_field wanted,
                                 clobj_error *error) {
  for (size_t i = 0; i < clobj_type_layout(held.type)->count; i++) {
    clobj_field member = member_of(held, i), match;
    if (!clobj_type_fills(held.type, i))
      continue;

    if (member.name[0] == '\0' && clobj_type_layout(member.type)->fields) {
      CLOBJ_TRY(pair_by_name(self, member, wanted, error));
    } else if (find_field(wanted.type, member.name, &match)) {
      match.offset += wanted.offset;
      CLOBJ_TRY(pair_members(self, member, match, error));
    } else if (!is_padding(member)) {
      return CLOBJ_FAIL(error, CLOBJ_ERROR_TYPE, "%s has no field '%s'",
                        clobj_type_name(wanted.type), member.name);
    }
  }
  return CLOBJ_OK;
}

/* Pairs one value of a type with one value of the other. */
static clobj_status pair_members(clobj_pairing *self, clobj_field held, clobj_field wanted,
                                 clobj_error *error) {
  const clobj_layout *from = clobj_type_layout(held.type), *to = clobj_type_layout(wanted.type);
  if (from->fields && to->fields)
    return pair_by_name(self, held, wanted, error);
  if (fills_vector(held.type, wanted.type))
    return pair_lanes(self, held, wanted, error);

  if (from->kind == CLOBJ_TYPE_ARRAY && to->kind == CLOBJ_TYPE_ARRAY && from->count == to->count) {
    for (size_t i = 0; from->size > 0 && i < from->count; i++) {
      clobj_field item = member_of(held, i);
      item.name = held.name;
      CLOBJ_TRY(pair_members(self, item, member_of(wanted, i), error));
    }
    return CLOBJ_OK;
  }

  bool both_have_fields = has_fields(held.type) && has_fields(wanted.type);
  if (!both_have_fields && clobj_type_numbers(held.type) == clobj_type_numbers(wanted.type))
    return pair_in_order(self, held, wanted, error);
  if (held.name[0] == '\0')
    return CLOBJ_FAIL(error, CLOBJ_ERROR_TYPE, "%s does not match %s", from->name, to->name);
  return CLOBJ_FAIL(error, CLOBJ_ERROR_TYPE, "field '%s' is %s in one and %s in the other",
                    held.name, from->name, to->name);
}

clobj_status clobj_pair_types(const clobj_type *held, const clobj_type *wanted,
                              clobj_pairing *pairing, clobj_error *error) {
  clobj_field from = {"", held, 0}, to = {"", wanted, 0};
  size_t given = clobj_type_numbers(held), needed = clobj_type_numbers(wanted);

  if ((has_fields(held) && has_fields(wanted)) || fills_vector(held, wanted)) {
    CLOBJ_TRY(pair_members(pairing, from, to, error));
    if (clobj_runs_numbers(&pairing->to) != needed)
      return CLOBJ_FAIL(error, CLOBJ_ERROR_TYPE, "their fields differ");
    return CLOBJ_OK;
  }

  bool padding_as_lane = kind_of(wanted) == CLOBJ_TYPE_VECTOR && count_data(held) != given;
  if (padding_as_lane || !clobj_groups_align(given, needed))
    return CLOBJ_FAIL(error, CLOBJ_ERROR_TYPE,
                      "one has %zu numbers and the other %zu; add or drop some, or flatten the "
                      "array to regroup them",
                      count_data(held), needed);
  return pair_in_order(pairing, from, to, error);
}
