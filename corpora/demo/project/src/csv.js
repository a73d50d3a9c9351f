/** Reads CSV text with a header line into one object a row. */
export function parseCsv(text) {
  const [header, ...rows] = text.split(/\r?\n/).filter(Boolean).map(parseLine);
  return rows.map((row) => Object.fromEntries(header.map((name, index) => [name, row[index] ?? ''])));
}

function parseLine(line) {
  return line.split(',');
}
