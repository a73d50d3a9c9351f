#include <stdio.h>

#include "gauge.h"

int main() {
  int count = 0;
  for (const Gauge* gauge = Gauge::first; gauge; gauge = gauge->next) ++count;
  printf("%d of 48 gauges are defined\n", count);
  return count != 48;
}
