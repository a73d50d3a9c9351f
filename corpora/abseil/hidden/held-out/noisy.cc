#include "junit.h"
#include "varint.h"

int main() {
  const unsigned char largest[] = {0xff, 0xff, 0xff, 0xff, 0x0f};
  unsigned char bytes[8];
  return Report({
      {"five bytes decode", Decode(largest) == 0xffffffff},
      {"the encoding is unchanged", Encode(300, bytes) == 2 && bytes[0] == 0xac && bytes[1] == 0x02},
  });
}
