#include "trim.h"

#include <string.h>

#include "junit.h"

static bool Gives(const char* text, const char* trimmed) {
  char copy[32];
  return strcmp(Trim(strcpy(copy, text)), trimmed) == 0;
}

int main() {
  return Report({
      {"every kind of whitespace", Gives(" \t\n\v\f\rkey\r\f\v\n\t ", "key") && Gives("\t\r\n", "")},
      {"nothing else", Gives("a\t\nb", "a\t\nb") && Gives("\x01key\xa0", "\x01key\xa0")},
  });
}
