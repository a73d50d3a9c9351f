#include "trim.h"

#include <string.h>

static bool IsBlank(char c) { return c == ' '; }

char* Trim(char* text) {
  while (IsBlank(*text)) ++text;
  char* end = text + strlen(text);
  while (end > text && IsBlank(end[-1])) --end;
  *end = '\0';
  return text;
}
