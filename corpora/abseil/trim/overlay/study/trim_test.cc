#include <stdio.h>
#include <string.h>

#include "trim.h"

int main() {
  struct {
    char text[16];
    const char* trimmed;
  } cases[] = {{"", ""}, {"   ", ""}, {"key", "key"}, {"  key", "key"}, {"key  ", "key"}, {" a b ", "a b"}};
  int failed = 0;
  for (auto& [text, trimmed] : cases) {
    printf("trim \"%s\": ", text);
    const bool ok = strcmp(Trim(text), trimmed) == 0;
    puts(ok ? "ok" : "FAILED");
    failed += !ok;
  }
  printf("6 cases, %d failed\n", failed);
  return failed > 0;
}
