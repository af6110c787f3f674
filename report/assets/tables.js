// Tables that sort and filter. Rows are drawn as they are scrolled to.
"use strict";

const rowsAtOnce = 150;
const collator = new Intl.Collator("en", {numeric: true});

function figureOf(cell) {
  return cell.value ?? cell.share;
}

// Unknown figures go last in both directions.
function sortRows(rows, column, isNumeric, direction) {
  return [...rows].sort((one, other) => {
    const [a, b] = [one[column], other[column]];
    const unknown = (figureOf(a) === undefined) - (figureOf(b) === undefined);
    if (isNumeric && unknown)
      return unknown;
    return direction * (isNumeric && figureOf(a) !== undefined
      ? figureOf(a) - figureOf(b) : collator.compare(a.text ?? "", b.text ?? ""));
  });
}

function filterRows(rows, query) {
  const words = searchWords(query);
  return !words.length ? rows : rows.filter((row) =>
    hasWords(row.map((cell) => `${cell.text ?? ""} ${cell.full ?? ""}`).join(" "), words));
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

function drawHeadings(block, isNumeric, onChoice) {
  const cells = block.headings.map((heading, column) => {
    const made = element("th", isNumeric[column] ? "number" : "", heading.replace(/^>/, ""));
    if (block.tree)
      return made;
    made.tabIndex = 0;
    made.addEventListener("keydown", (event) => event.key === "Enter" && made.click());
    made.addEventListener("click", () => onChoice(column));
    return made;
  });
  return cells.length && element("thead", "", element("tr", "", ...cells));
}

// `state` has the filter's text, the column and direction of the sorting, and the
// number of rows that were drawn.
function drawTable(block, {state}) {
  const isNumeric = block.headings.map((heading) => heading.startsWith(">"));
  const body = element("tbody");
  const count = element("span", "muted");
  const filter = searchBox("Filter", "Filter the rows", state.query);
  let sorted = block.rows, shown = [];
  const drawUpTo = (end) => {
    for (const row of shown.slice(body.rows.length, end))
      body.append(drawRow(row, isNumeric));
    state.drawn = end;
  };
  const refresh = (end = rowsAtOnce) => {
    shown = filterRows(sorted, state.query);
    count.textContent = `${shown.length.toLocaleString("en")} of ${block.rows.length.toLocaleString("en")} rows`;
    body.replaceChildren();
    drawUpTo(end);
  };
  const sort = () => {
    sorted = sortRows(block.rows, state.column, isNumeric[state.column], state.direction);
    headings.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
    headings.rows[0].cells[state.column].ariaSort = state.direction < 0 ? "descending" : "ascending";
  };
  const headings = drawHeadings(block, isNumeric, (column) => {
    state.direction = column === state.column ? -state.direction : isNumeric[column] ? -1 : 1;
    state.column = column;
    sort();
    refresh();
  });
  const frame = element("div", "frame",
    element("table", block.tree ? "tree" : headings ? "" : "facts", headings, body));
  frame.addEventListener("scroll", () => {
    if (frame.scrollTop + 2 * frame.clientHeight > frame.scrollHeight)
      drawUpTo(body.rows.length + rowsAtOnce);
  });
  filter.addEventListener("input", () => {
    state.query = filter.value;
    refresh();
  });
  if (state.column < block.headings.length)
    sort();
  refresh(state.drawn);
  const isFiltered = headings && block.rows.length > (block.name ? 1 : 12);
  const made = card(block, isFiltered && element("div", "tools", count, filter), frame);
  if (block.name)
    made.dataset.table = block.name;
  return made;
}
