// The answers as the CSV sheet that `suggest` writes, filled in as a person would fill it in.

// As `guard` in suggestion_rows.py, whose reader takes the apostrophe off again.
const RISKY = /^'*[=+\-@＝＋－＠\t\p{Nd}]/u;

function csvCell(value) {
  if (typeof value === "number") return value;
  return `"${RISKY.test(value) ? "'" : ""}${value.replaceAll('"', '""')}"`;
}

function csvLine(row, index) {
  const { label, start, end } = answerAt(index);
  const cells = {
    ...row,
    checked: label ? "x" : "",
    label: label ?? row.guess,
    entity: row.text.slice(start, end),
    start: [...row.text.slice(0, start)].length,
  };
  return data.columns.map((column) => csvCell(cells[column])).join(",");
}

function downloadSheet() {
  const lines = [data.columns.join(","), ...rows.map(csvLine)];
  // Excel reads UTF-8 only after a byte order mark.
  const file = new Blob(["\ufeff", lines.join("\r\n"), "\r\n"], { type: "text/csv" });
  const link = document.createElement("a");
  link.href = URL.createObjectURL(file);
  link.download = data.savedName;
  link.click();
}
