// Search and replace over tokens, which keeps the comments and the number of lines.
//
// A pattern is words with one space between them. Each matches itself, except:
//   %a  @a  "a"  #a   a value, a symbol, a string or a number, captured under the letter
//   $a                a token or a bracketed group, with the <...> that follows a name
//   $A                everything up to the bracket that closes the present group
//   x|y               either word, captured as $_
//   !x|y              nothing, provided that neither word comes next
//
// A replacement is text, in which $a stands for a capture and `filter $a $b` for what a filter
// makes of one or two captures; upgrade_rewrite.c lists the filters.
#ifndef KILN_SUPPORT_UPGRADE_REWRITE_H
#define KILN_SUPPORT_UPGRADE_REWRITE_H

#include "support/upgrade_tokens.h"

#include <stdio.h>

typedef struct {
  const char *pattern, *replacement;
  // If set, the group that a match must be directly inside: how the token before it starts, then
  // its opening bracket. "%[" is the indices after a value.
  const char *within;
} KilnRewrite;

// Prints the tokens with every match replaced. If there is none, prints nothing and returns false.
bool kiln_rewrite_tokens(const KilnRewrite *rewrite, const KilnToken *tokens, FILE *out);

#endif
