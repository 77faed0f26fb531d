#include "support/upgrade_tokens.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *skip_gap(const char *text) {
  for (;;) {
    text += strspn(text, " \t\r\n");
    if (strncmp(text, "//", 2) != 0)
      return text;
    text += strcspn(text, "\r\n");
  }
}

static const char *skip_string(const char *text) {
  for (text++; *text && *text != '\n'; text++) {
    if (*text == '"')
      return text + 1;
    text += *text == '\\' && (text[1] == '"' || text[1] == '\\');
  }
  return text;
}

static const char *skip_name(const char *text, const char *punctuation) {
  while (isalnum((unsigned char)*text) || (*text && strchr(punctuation, *text)))
    text++;
  return text;
}

static const char *skip_token(const char *text) {
  switch (*text) {
  case '\0':
    return text;
  case '"':
    return skip_string(text);
  case '%': // With the result number of "%r#1", or the result count of "%r:2".
    text = skip_name(text + 1, "_$.-#");
    return *text == ':' && isdigit((unsigned char)text[1]) ? skip_name(text + 1, "") : text;
  case '@': // With the nested names of "@a::@b".
    for (;; text += 2) {
      text = text[1] == '"' ? skip_string(text + 1) : skip_name(text + 1, "_$.");
      if (strncmp(text, "::@", 3) != 0)
        return text;
    }
  default:
    if (strncmp(text, "->", 2) == 0 || strncmp(text, "<=", 2) == 0) // These are not brackets.
      return text + 2;
    return isalnum((unsigned char)*text) || strchr("_#!^", *text) ? skip_name(text + 1, "_$.")
                                                                  : text + 1;
  }
}

KilnToken *kiln_tokenize(const char *text) {
  static const char openers[] = "([{<", closers[] = ")]}>";
  size_t count = 1;
  for (const char *rest = skip_gap(text); *rest; rest = skip_gap(skip_token(rest)))
    count++;
  KilnToken *tokens = calloc(count, sizeof *tokens), *opener = nullptr;
  for (KilnToken *token = tokens; tokens && token < tokens + count; token++) {
    const char *start = skip_gap(text), *end = skip_token(start);
    *token = (KilnToken){text, start, (size_t)(end - start), opener};
    text = end;
    if (token->length == 1 && strchr(openers, *start)) {
      opener = token;
    } else if (opener && *start == closers[strchr(openers, *opener->text) - openers]) {
      opener->closer = token;
      opener = opener->opener;
    }
  }
  return tokens;
}

bool kiln_token_is(const KilnToken *token, const char *text, size_t length) {
  return token->length == length && memcmp(token->text, text, length) == 0;
}
