#include "support/upgrade_rewrite.h"

#include "support/memory.h"

#include <ctype.h>
#include <limits.h>
#include <stdint.h>

typedef struct {
  const KilnToken *begin, *end;
} Range;

typedef struct {
  FILE *out;
  const KilnToken *tokens;
  Range captures[CHAR_MAX + 1];
  const KilnToken *unwritten_gap; // The line breaks and comments before this token are written.
  const char *spaces;             // Held back until text follows, so that no line ends in them.
  size_t space_count;
} Rewriter;

static bool is_one_of(const KilnToken *token, const char *words) {
  for (;; words++) {
    size_t length = strcspn(words, "| ");
    if (kiln_token_is(token, words, length))
      return true;
    words += length;
    if (*words != '|')
      return false;
  }
}

static const KilnToken *skip_term(const KilnToken *token) {
  token += !token->closer && token[1].closer && *token[1].text == '<';
  return (token->closer ? token->closer : token) + 1;
}

// Returns the token after what one word of a pattern matches, or null.
static const KilnToken *match_word(Rewriter *rewriter, const char *word, const KilnToken *token) {
  if (*word == '!')
    return is_one_of(token, word + 1) ? nullptr : token;
  if (token->length == 0)
    return nullptr;
  size_t length = strcspn(word, " ");
  const KilnToken *end = token + 1;
  char name = word[1];
  if (*word == '$' && isupper(name)) {
    end = token->opener ? token->opener->closer : nullptr;
  } else if (*word == '$') {
    end = skip_term(token);
  } else if (length == 2U + (*word == '"') && strchr("%@\"#", *word)) {
    if (*word == '#' ? !isdigit((unsigned char)*token->text) : *token->text != *word)
      return nullptr;
  } else if (!is_one_of(token, word)) {
    return nullptr;
  } else if (memchr(word, '|', length)) {
    name = '_';
  } else {
    return end;
  }
  rewriter->captures[(unsigned char)name] = (Range){token, end};
  return end;
}

static bool is_within(const Rewriter *rewriter, const KilnToken *opener, const char *group) {
  size_t length = strlen(group) - 1;
  return opener && opener > rewriter->tokens && *opener->text == group[length] &&
         strncmp(opener[-1].text, group, length) == 0;
}

static const KilnToken *match(Rewriter *rewriter, const KilnRewrite *rewrite,
                              const KilnToken *token) {
  if (rewrite->within && !is_within(rewriter, token->opener, rewrite->within))
    return nullptr;
  for (const char *word = rewrite->pattern; token && word; word = strchr(word, ' ')) {
    word += *word == ' ';
    token = match_word(rewriter, word, token);
  }
  return token;
}

static void hold_spaces(Rewriter *rewriter, const char *spaces, size_t count) {
  rewriter->spaces = spaces;
  rewriter->space_count = count;
}

static void write_text(Rewriter *rewriter, const char *text, size_t length) {
  fwrite(rewriter->spaces, 1, rewriter->space_count, rewriter->out);
  rewriter->space_count = 0;
  fwrite(text, 1, length, rewriter->out);
}

static void write_string(Rewriter *rewriter, const char *text) {
  write_text(rewriter, text, strlen(text));
}

// Moves down to the line of `token`, writing the comments on the way.
static void break_lines_until(Rewriter *rewriter, const KilnToken *token) {
  for (; rewriter->unwritten_gap <= token; rewriter->unwritten_gap++) {
    const char *gap = rewriter->unwritten_gap->gap, *text = rewriter->unwritten_gap->text;
    const char *newline = memrchr(gap, '\n', (size_t)(text - gap));
    if (newline) {
      fwrite(gap, 1, (size_t)(newline + 1 - gap), rewriter->out);
      hold_spaces(rewriter, newline + 1, (size_t)(text - newline - 1));
    }
  }
}

static void write_range(Rewriter *rewriter, Range range, bool keep_lines) {
  for (const KilnToken *token = range.begin; token < range.end; token++) {
    if (token > range.begin)
      hold_spaces(rewriter, " ", token->gap != token->text);
    if (keep_lines)
      break_lines_until(rewriter, token);
    write_text(rewriter, token->text, token->length);
  }
}

// Takes the next item of a list, in which commas before and between the items are skipped.
static Range take_item(Range *list) {
  list->begin += list->begin < list->end && *list->begin->text == ',';
  Range item = {list->begin, list->begin};
  while (item.end < list->end && *item.end->text != ',')
    item.end = skip_term(item.end);
  list->begin = item.end;
  return item;
}

typedef char Shape[256];

// Spells out the inside of a vector type, and returns what follows its first `count` sizes.
static const char *drop_sizes(Range range, size_t count, Shape shape) {
  char *end = shape;
  for (; range.begin < range.end && range.begin->length < sizeof(Shape) - (end - shape);
       range.begin++)
    end = mempcpy(end, range.begin->text, range.begin->length);
  *end = '\0';
  const char *rest = shape;
  for (; count && !isalpha((unsigned char)*rest) && strchr(rest, 'x'); count--)
    rest = strchr(rest, 'x') + 1;
  return rest;
}

// "x" -> x
static void write_unquoted(Rewriter *rewriter, const Range *string) {
  size_t length = string->begin->length;
  write_text(rewriter, string->begin->text + 1, length < 2 ? 0 : length - 2);
}

// A number that no other match has, for the name of a new value.
static void write_unique(Rewriter *rewriter, const Range *anchor) {
  write_string(rewriter, "");
  fprintf(rewriter->out, "%td", anchor->begin - rewriter->tokens);
}

// 4x8xf32 -> f32
static void write_element(Rewriter *rewriter, const Range *shape) {
  write_string(rewriter, drop_sizes(*shape, SIZE_MAX, (Shape){}));
}

// 4x8xf32 and the indices 1 -> vector<8xf32>; with the indices 1, 2 -> f32
static void write_indexed(Rewriter *rewriter, const Range *shape_and_indices) {
  size_t count = 0;
  for (Range indices = shape_and_indices[1]; indices.begin < indices.end; take_item(&indices))
    count++;
  Shape shape;
  const char *rest = drop_sizes(shape_and_indices[0], count, shape);
  bool is_vector = !isalpha((unsigned char)*rest);
  write_string(rewriter, is_vector ? "vector<" : "");
  fprintf(rewriter->out, is_vector ? "%s>" : "%s", rest);
}

// 4x8xf32 -> 4x16xf32
static void write_doubled(Rewriter *rewriter, const Range *range) {
  Shape shape;
  const char *last = drop_sizes(*range, SIZE_MAX, shape);
  for (last -= last > shape; last > shape && last[-1] != 'x' && last[-1] != '[';)
    last--;
  char *rest;
  unsigned long long size = strtoull(last, &rest, 10);
  write_text(rewriter, shape, (size_t)(last - shape));
  if (rest == last) // A vector of rank 0.
    fprintf(rewriter->out, "2x%s", rest);
  else
    fprintf(rewriter->out, "%llu%s", 2 * size, rest);
}

// What follows "min" or "max" for a type: i32 -> si, f32 -> numf
static void write_ordering(Rewriter *rewriter, const Range *type) {
  write_string(rewriter, *type->begin->text == 'i' ? "si" : "numf");
}

// %a, %b and i32, f32 -> args(%a : i32, %b : f32)
static void write_arguments(Rewriter *rewriter, const Range *values_and_types) {
  Range values = values_and_types[0], types = values_and_types[1];
  const char *separator = " args(";
  for (; values.begin < values.end || types.begin < types.end; separator = ",") {
    write_string(rewriter, separator);
    hold_spaces(rewriter, " ", *separator == ',');
    write_range(rewriter, take_item(&values), true);
    write_string(rewriter, " : ");
    write_range(rewriter, take_item(&types), false);
  }
  write_string(rewriter, *separator == ',' ? ")" : "");
}

static const struct {
  const char *name;
  void (*write)(Rewriter *rewriter, const Range *arguments);
} filters[] = {
    {"`unquoted ", write_unquoted},   {"`unique ", write_unique},   {"`element ", write_element},
    {"`indexed ", write_indexed},     {"`doubled ", write_doubled}, {"`ordering ", write_ordering},
    {"`arguments ", write_arguments},
};

static Range capture_at(const Rewriter *rewriter, const char *dollar) {
  return rewriter->captures[(unsigned char)dollar[1]];
}

// Returns the backquote that closes the call.
static const char *write_filter(Rewriter *rewriter, const char *call) {
  const char *end = strchrnul(call + 1, '`');
  Range arguments[] = {capture_at(rewriter, strchrnul(call, '$')), capture_at(rewriter, end - 2)};
  for (size_t i = 0; i < KILN_COUNT(filters); i++)
    if (strncmp(call, filters[i].name, strlen(filters[i].name)) == 0)
      filters[i].write(rewriter, arguments);
  return end;
}

// A capture goes down to its own line, unless that would take an earlier one along.
static void write_capture(Rewriter *rewriter, const char *dollar) {
  Range capture = capture_at(rewriter, dollar);
  bool keep_lines = true;
  while ((dollar = strchr(dollar + 1, '$')))
    keep_lines &= capture_at(rewriter, dollar).begin >= capture.begin;
  write_range(rewriter, capture, keep_lines);
}

static void write_replacement(Rewriter *rewriter, const char *text) {
  for (; *text; text++) {
    if (*text == ' ')
      hold_spaces(rewriter, text, 1);
    else if (*text == '`')
      text = write_filter(rewriter, text);
    else if (*text == '$')
      write_capture(rewriter, text++);
    else
      write_text(rewriter, text, 1);
  }
}

bool kiln_rewrite_tokens(const KilnRewrite *rewrite, const KilnToken *tokens, FILE *out) {
  Rewriter rewriter = {out, tokens, .spaces = ""};
  const char *copied = tokens->gap;
  bool found = false;
  for (const KilnToken *token = tokens; token->length; token++) {
    const KilnToken *end = match(&rewriter, rewrite, token);
    if (!end)
      continue;
    found = true;
    write_text(&rewriter, copied, (size_t)(token->text - copied));
    rewriter.unwritten_gap = token + 1;
    write_replacement(&rewriter, rewrite->replacement);
    token = end - 1;
    break_lines_until(&rewriter, token);
    copied = end->gap;
    rewriter.space_count *= *copied != '\n';
  }
  if (found)
    write_string(&rewriter, copied);
  return found;
}
