// Compiled once for each channel.
#include "gauge.h"

DEFINE_GAUGE(load, CHANNEL, 50 + CHANNEL);
