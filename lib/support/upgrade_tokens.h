// MLIR text as tokens: just enough of the grammar to tell names from strings and comments, and to
// step over a bracketed group at once. Any text can be split, however malformed.
#ifndef KILN_SUPPORT_UPGRADE_TOKENS_H
#define KILN_SUPPORT_UPGRADE_TOKENS_H

#include <stddef.h>

typedef struct KilnToken {
  const char *gap;  // The spaces and comments before the token, which end at `text`.
  const char *text; // Empty for the last token alone.
  size_t length;
  struct KilnToken *opener;       // The bracket that this token is inside or closes; null if none.
  const struct KilnToken *closer; // For an opening bracket, the one that closes it; null if none.
} KilnToken;

// Creates the tokens of `text` for the caller to free. Null if memory runs out.
KilnToken *kiln_tokenize(const char *text);

// Whether the token is the first `length` characters of `text`.
bool kiln_token_is(const KilnToken *token, const char *text, size_t length);

#endif
