"use strict";
// Only one page of rows is ever in the document, so a long table opens as fast as a short one.
const MOST_PRINTED = 2000;
const FEW_ROWS = 10;

// Lower case without accents, so that "asa" finds "Åsa".
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

function enliven(part) {
  const columns = JSON.parse(part.querySelector("script").textContent);
  const [controls, box, table, count] = [".controls", "input", "table", "[role=status]"].map((x) =>
    part.querySelector(x),
  );
  const [previous, next] = controls.querySelectorAll("button");
  const PAGE = Number(table.dataset.rows);
  const everyone = columns[0].codes.map((_, row) => row);
  let ordered = everyone;
  let matching = everyone;
  let start = 0;

  function show(from = start, size = PAGE) {
    const rows = matching.slice(from, from + size);
    table.tBodies[0].replaceChildren();
    for (const row of rows) {
      const line = table.tBodies[0].insertRow();
      for (const column of columns) {
        const cell = line.insertCell();
        cell.textContent = column.texts.at(column.codes[row]);
        if (column.numeric) cell.className = "number";
      }
    }
    const [first, last, all] = [from + 1, from + rows.length, matching.length].map((n) =>
      n.toLocaleString("en-GB"),
    );
    count.textContent = rows.length ? `Rows ${first} to ${last} of ${all}.` : "No row matches.";
    previous.disabled = start === 0;
    next.disabled = start + PAGE >= matching.length;
  }

  function search() {
    const wanted = folded(box.value.trim());
    matching = ordered;
    if (wanted) {
      const searched = columns.filter((column) => !column.numeric);
      const hits = searched.map((column) => {
        column.folded ??= column.texts.map(folded);
        // Someone who types "selected" does not mean "not selected".
        const negated = column.heading === "Decision" ? `not ${wanted}` : null;
        return column.folded.map((text) => text.includes(wanted) && !text.startsWith(negated));
      });
      matching = ordered.filter((row) => searched.some((column, at) => hits[at][column.codes[row]]));
    }
    start = 0;
    show();
  }

  function sortBy(heading, { codes }) {
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of table.tHead.rows[0].cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    // Blanks go last either way.
    ordered = [...everyone].sort((a, b) => (codes[a] < 0) - (codes[b] < 0) || sign * (codes[a] - codes[b]));
    search();
  }

  columns.forEach((column, at) => {
    const heading = table.tHead.rows[0].cells[at];
    const button = Object.assign(document.createElement("button"), { textContent: column.heading });
    button.addEventListener("click", () => sortBy(heading, column));
    heading.replaceChildren(button);
  });
  box.addEventListener("input", search);
  previous.addEventListener("click", () => show((start -= PAGE)));
  next.addEventListener("click", () => show((start += PAGE)));
  addEventListener("beforeprint", () => show(0, MOST_PRINTED));
  addEventListener("afterprint", () => show());
  controls.hidden = everyone.length <= FEW_ROWS;
  show();
}

document.querySelectorAll(".sortable").forEach(enliven);
addEventListener("beforeprint", () => {
  for (const fold of document.querySelectorAll("details")) fold.open = true;
});
