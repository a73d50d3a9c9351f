#include <string.h>

#include "junit.h"
#include "receipt.h"

int main() {
  char line[32];
  WriteLine(line, "cake", 12000);
  return Report({{"the library links alone", strcmp(line, "cake 120.00") == 0}});
}
