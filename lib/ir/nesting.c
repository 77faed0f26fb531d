// MLIR parses, prints and walks by recursion, so nesting is limited before it can exhaust the
// stack.
#include "ir/nesting.h"

#include "support/integers.h"
#include "support/map.h"

#include <ctype.h>

enum { MAX_TEXT_DEPTH = 1000, MAX_REGION_DEPTH = 200 };

typedef struct {
  MlirContext context;
  const char *next, *end, *line_start;
  int line, open;
  // An affine expression's operators nest like brackets, until the next comma.
  struct {
    char bracket;
    int64_t base, depth;
  } levels[MAX_TEXT_DEPTH + 2];
  KilnMap aliases;  // From an interned name to the depth of its value.
  int64_t *defined; // That of the alias whose definition this is.
} Scanner;

static bool is_name_character(char c) {
  return isalnum((unsigned char)c) || c == '_' || c == '$' || c == '.';
}

static bool take(Scanner *s, char c) {
  bool found = s->next < s->end && *s->next == c;
  s->next += found;
  return found;
}

static MlirStringRef take_name(Scanner *s) {
  const char *start = s->next - 1;
  while (s->next < s->end && is_name_character(*s->next))
    s->next++;
  return mlirStringRefCreate(start, (size_t)(s->next - start));
}

// Gives the depth that using the alias adds.
static int64_t take_alias(Scanner *s) {
  const void *name = mlirIdentifierGet(s->context, take_name(s)).ptr;
  int64_t *depth = kiln_map_get(&s->aliases, name);
  while (take(s, ' '))
    continue;
  if (!depth && !s->open && take(s, '='))
    kiln_map_set(&s->aliases, name, s->defined = KILN_NEW(int64_t, 1));
  return depth ? *depth : 0;
}

// Gives the depth at the token.
static int64_t take_token(Scanner *s) {
  char c = *s->next++, bracket = s->levels[s->open].bracket;
  bool is_operator = c == '+' || c == '*';
  if (c == '\n') {
    s->line++;
    s->line_start = s->next;
    s->defined = s->open ? s->defined : nullptr;
  } else if (c == '"') {
    while (s->next < s->end && *s->next != '\n' && !take(s, '"'))
      s->next += *s->next == '\\' ? 2 : 1;
  } else if (c == '/' && take(s, '/')) {
    while (s->next < s->end && *s->next != '\n')
      s->next++;
  } else if (c == '#' || c == '!') {
    return s->levels[s->open].depth + take_alias(s);
  } else if (c == '-') {
    is_operator = !take(s, '>');
  } else if (is_name_character(c)) {
    MlirStringRef name = take_name(s);
    is_operator = kiln_string_is(name, "mod") || kiln_string_is(name, "floordiv") ||
                  kiln_string_is(name, "ceildiv");
  } else if (c == '(' || c == '[' || c == '{' || (c == '<' && !take(s, '='))) {
    int64_t depth = s->levels[s->open++].depth + 1;
    s->levels[s->open].bracket = c;
    s->levels[s->open].base = s->levels[s->open].depth = depth;
  } else if (c == ')' || c == ']' || c == '}' || (c == '>' && bracket == '<')) {
    s->open -= s->open > 0;
  } else if (c == ',') {
    s->levels[s->open].depth = s->levels[s->open].base;
  }
  return s->levels[s->open].depth += is_operator && (bracket == '(' || bracket == '[');
}

KilnStatus kiln_check_text_nesting(MlirContext context, const char *source, size_t size,
                                   const char *name) {
  if (size >= 4 && memcmp(source, "ML\xefR", 4) == 0)
    return KILN_OK;
  Scanner s = {context, source, source + size, source, 1};
  int64_t depth = 0;
  while (s.next < s.end && depth <= MAX_TEXT_DEPTH) {
    depth = take_token(&s);
    if (s.defined)
      *s.defined = kiln_max(*s.defined, depth);
  }
  kiln_map_clear(&s.aliases, free);
  if (depth <= MAX_TEXT_DEPTH)
    return KILN_OK;
  return kiln_located_error(
      "%s:%d:%d: error: brackets, aliases and affine operators may nest at most %d deep", name,
      s.line, (int)(s.next - s.line_start), MAX_TEXT_DEPTH);
}

static KilnStatus check_regions(MlirOperation op, int depth) {
  if (depth == MAX_REGION_DEPTH && mlirOperationGetNumRegions(op))
    return kiln_op_error(op, "regions may nest at most %d deep", MAX_REGION_DEPTH);
  for (intptr_t region = 0; region < mlirOperationGetNumRegions(op); region++)
    for (MlirBlock block = mlirRegionGetFirstBlock(mlirOperationGetRegion(op, region)); block.ptr;
         block = mlirBlockGetNextInRegion(block))
      KILN_EACH_OP (inner, block)
        KILN_TRY(check_regions(inner, depth + 1));
  return KILN_OK;
}

KilnStatus kiln_check_region_nesting(MlirOperation module) {
  return check_regions(module, 0);
}
