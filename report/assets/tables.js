// Tables that sort and filter. Rows are drawn as they are scrolled to.
"use strict";

const rowsAtOnce = 150;
const collator = new Intl.Collator("en", {numeric: true});

function figureOf(cell) {
  return cell.value ?? cell.share;
}

// Unknown figures go last in both directions.
function sortRows(rows, column, isNumeric, direction) {
  rows.sort((one, other) => {
    const [a, b] = [one[column], other[column]];
    const unknown = (figureOf(a) === undefined) - (figureOf(b) === undefined);
    if (isNumeric && unknown)
      return unknown;
    return direction * (isNumeric && figureOf(a) !== undefined
      ? figureOf(a) - figureOf(b) : collator.compare(a.text ?? "", b.text ?? ""));
  });
}

function filterRows(rows, query) {
  const words = query.toLowerCase().split(/\s+/).filter((word) => word);
  return !words.length ? rows : rows.filter((row) => {
    const text = row.map((cell) => `${cell.text ?? ""} ${cell.full ?? ""}`).join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  });
}

function drawRow(row, isNumeric) {
  return element("tr", "", ...row.map((cell, column) => {
    const isLong = cell.text?.length > 40;
    const made = drawCell("td", cell, isNumeric[column] ? "number" : isLong ? "long" : "");
    if (isNumeric[column] && cell.share !== undefined)
      addBar(made, cell.share);
    return made;
  }));
}

function drawHeadings(block, isNumeric, onSort) {
  const cells = block.headings.map((heading, column) => {
    const made = element("th", isNumeric[column] ? "number" : "", heading.replace(/^>/, ""));
    if (block.tree)
      return made;
    made.tabIndex = 0;
    made.addEventListener("keydown", (event) => event.key === "Enter" && made.click());
    made.addEventListener("click", () => {
      const current = made.getAttribute("aria-sort");
      const falls = current ? current === "ascending" : isNumeric[column];
      cells.forEach((cell) => cell.removeAttribute("aria-sort"));
      made.setAttribute("aria-sort", falls ? "descending" : "ascending");
      onSort(column, falls ? -1 : 1);
    });
    return made;
  });
  return cells.length && element("thead", "", element("tr", "", ...cells));
}

function drawTable(block) {
  const isNumeric = block.headings.map((heading) => heading.startsWith(">"));
  const body = element("tbody");
  const count = element("span", "muted");
  const filter = element("input");
  let shown = [];
  const extend = () => body.append(...shown
    .slice(body.rows.length, body.rows.length + rowsAtOnce)
    .map((row) => drawRow(row, isNumeric)));
  const refresh = () => {
    shown = filterRows(block.rows, filter.value);
    count.textContent = `${shown.length.toLocaleString("en")} of ${block.rows.length.toLocaleString("en")} rows`;
    body.replaceChildren();
    extend();
  };
  const headings = drawHeadings(block, isNumeric, (column, direction) => {
    sortRows(block.rows, column, isNumeric[column], direction);
    refresh();
  });
  const frame = element("div", "frame",
    element("table", block.tree ? "tree" : headings ? "" : "facts", headings, body));
  frame.addEventListener("scroll", () => {
    if (frame.scrollTop + 2 * frame.clientHeight > frame.scrollHeight)
      extend();
  });
  Object.assign(filter, {type: "search", placeholder: "Filter", ariaLabel: "Filter the rows"});
  filter.addEventListener("input", refresh);
  refresh();
  const isFiltered = headings && block.rows.length > (block.name ? 1 : 12);
  const made = card(block, isFiltered && element("div", "tools", count, filter), frame);
  if (block.name)
    made.dataset.table = block.name;
  return made;
}
