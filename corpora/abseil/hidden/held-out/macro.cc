#include "gauge.h"
#include "junit.h"

DEFINE_GAUGE(plain, 1, 7);
DEFINE_GAUGE(sum, 2, 3 + 4);

int main() {
  return Report({{"limits are in tenths", plain.limit == 70}, {"a limit may be a sum", sum.limit == 70}});
}
