"use strict";

// Sorts a table of class "sortable" by the column whose heading is clicked. A
// cell's data-value, if it has one, stands for its text. Unknowns go last.
function sortBy(heading) {
  const table = heading.closest("table");
  const numeric = heading.classList.contains("number");
  const current = heading.getAttribute("aria-sort");
  const descending = current ? current === "ascending" : numeric;
  const key = (row) => {
    const cell = row.cells[heading.cellIndex];
    const text = cell.dataset.value ?? cell.textContent;
    return numeric ? parseFloat(text.replaceAll(",", "")) : text;
  };
  const rows = [...table.tBodies[0].rows].map((row) => [key(row), row]);
  rows.sort(([a], [b]) => {
    if (Number.isNaN(a) || Number.isNaN(b))
      return Number.isNaN(a) - Number.isNaN(b);
    const order = numeric ? a - b : a.localeCompare(b, "en", {numeric: true});
    return descending ? -order : order;
  });
  table.tBodies[0].append(...rows.map(([, row]) => row));
  for (const other of heading.parentElement.cells)
    other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
}

for (const heading of document.querySelectorAll("table.sortable th")) {
  heading.tabIndex = 0;
  heading.addEventListener("click", () => sortBy(heading));
  heading.addEventListener("keydown", (event) => {
    if (event.key === "Enter")
      sortBy(heading);
  });
}

// Marks the source line and the instructions that belong together.
document.addEventListener("mouseover", (event) => {
  for (const row of document.querySelectorAll("tr.linked"))
    row.classList.remove("linked");
  const row = event.target.closest("tr[data-line]");
  if (!row?.dataset.line)
    return;
  for (const other of row.closest(".columns").querySelectorAll("tr"))
    if (other.dataset.line === row.dataset.line)
      other.classList.add("linked");
});

// A link to a closed <details> opens it.
function openTarget(hash) {
  const target = document.getElementById(hash.slice(1));
  if (target instanceof HTMLDetailsElement)
    target.open = true;
}
document.addEventListener("click", (event) =>
  openTarget(event.target.closest("a")?.hash ?? ""));
addEventListener("hashchange", () => openTarget(location.hash));
openTarget(location.hash);
