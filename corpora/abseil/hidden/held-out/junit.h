#pragma once

#include <stdio.h>

struct Case {
  const char* name;
  bool passed;
};

// Writes junit.xml once every case has run, so code that exits early leaves no report.
template <int count>
int Report(const Case (&cases)[count]) {
  FILE* report = fopen("junit.xml", "w");
  int failed = 0;
  fputs("<testsuite>\n", report);
  for (const auto& [name, passed] : cases) {
    printf("%s: %s\n", name, passed ? "ok" : "FAILED");
    fprintf(report, "<testcase name=\"%s\">%s</testcase>\n", name, passed ? "" : "<failure/>");
    failed += !passed;
  }
  fputs("</testsuite>\n", report);
  fclose(report);
  return failed > 0;
}
