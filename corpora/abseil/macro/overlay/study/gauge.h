#pragma once

// A reading with an upper limit. Each gauge adds itself to one list as the program starts.
struct Gauge {
  Gauge(int id, int limit) : id(id), limit(limit), next(first) { first = this; }

  static inline const Gauge* first = nullptr;
  const int id;
  const int limit;
  const Gauge* const next;
};

// Defines a gauge that is private to its file. `limit` is in percent, and is stored in tenths of one.
#define DEFINE_GAUGE(name, id, limit) static const Gauge name(id, limit, 10)
