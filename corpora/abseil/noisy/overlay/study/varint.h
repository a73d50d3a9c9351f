#pragma once

// Unsigned LEB128: seven bits a byte, the lowest first. Every byte but the last has its top bit set.

// Writes `value` in as few bytes as possible, and returns their number.
int Encode(unsigned value, unsigned char* out);
unsigned Decode(const unsigned char* in);
