#include <stdio.h>

#include "varint.h"

int main() {
  int failed = 0;
  for (unsigned index = 0; index < 512; ++index) {
    const unsigned value = index * index;
    unsigned char bytes[8];
    const int size = Encode(value, bytes);
    printf("case %u: %u encodes as", index, value);
    for (int i = 0; i < size; ++i) printf(" %02x", bytes[i]);
    puts("");
    if (Decode(bytes) == value) continue;
    printf("%s:%d: error: round trip of %u gave %u\n", __FILE__, __LINE__, value, Decode(bytes));
    ++failed;
  }
  printf("512 cases, %d failed\n", failed);
  return failed > 0;
}
