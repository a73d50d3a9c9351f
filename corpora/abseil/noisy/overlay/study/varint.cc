#include "varint.h"

int Encode(unsigned value, unsigned char* out) {
  int size = 0;
  for (; value >= 0x80; value >>= 7) out[size++] = (value & 0x7f) | 0x80;
  out[size++] = value;
  return size;
}

unsigned Decode(const unsigned char* in) {
  unsigned value = 0;
  for (int shift = 0;; shift += 8) {
    value |= (*in & 0x7fu) << shift;
    if (!(*in++ & 0x80)) return value;
  }
}
