// Shows a search: as a bar on a terminal, and otherwise as a line for each candidate.
#ifndef KILN_TOOLS_PROGRESS_H
#define KILN_TOOLS_PROGRESS_H

#include "kiln/tune.h"

typedef struct {
  bool as_json, has_bar, is_bar_shown;
  int64_t failures;
  double started, drawn;
} KilnProgressDisplay;

KilnProgressDisplay kiln_progress_open(bool as_json);
void kiln_progress_show(KilnProgressDisplay *display, const KilnTuneEvent *event);
void kiln_progress_close(KilnProgressDisplay *display);

#endif
