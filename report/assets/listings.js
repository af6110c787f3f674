// Source, assembly, patches and logs. Lines with the same key belong together, as a
// source line and its instructions do. Pointing at one marks them all. A click pins
// the mark, and brings them into view in the other listings.
"use strict";

const listingHint = "Click a line to pin it. Then ↑ and ↓ move, Tab changes sides, " +
  "Enter opens a called function and Esc lets go.";

function drawLine(line, hasShares, hasNumbers) {
  const heat = hasShares && element("td", "number", line.share && percent(line.share));
  if (line.share)
    addBar(heat, line.share);
  const text = drawCell("td", {text: line.text || " ", link: line.link});
  text.querySelector("a")?.setAttribute("tabindex", "-1");
  if (line.remark)
    text.append(element("span", "warn", "  ; " + line.remark));
  const row = element("tr", line.tone, heat, hasNumbers && element("td", "number muted", line.number), text);
  if (line.key)
    row.title = row.dataset.line = line.key;
  return row;
}

function keyedRows(within) {
  return [...within.querySelectorAll("tr[data-line]")];
}

function markRows(name, key) {
  for (const row of keyedRows(document))
    row.classList.toggle(name, row.dataset.line === key);
}

function reveal(row) {
  const listing = row.closest(".listing");
  const below = row.offsetTop - listing.scrollTop;
  if (below < 0 || below + row.offsetHeight > listing.clientHeight)
    listing.scrollTop = row.offsetTop - listing.clientHeight / 3;
}

// The cursor is the one pinned row from which the keys move on. Without a row,
// nothing is pinned.
function showPin(row) {
  document.querySelector(".cursor")?.classList.remove("cursor");
  row?.classList.add("cursor");
  markRows("pinned", row?.dataset.line);
}

function pin(row, view) {
  showPin(row);
  view.pin = row && keyedRows(document).indexOf(row);
  for (const listing of row ? document.querySelectorAll(".listing") : []) {
    const shown = listing.contains(row) ? row : listing.querySelector(".pinned");
    if (shown)
      reveal(shown);
  }
}

function restorePin(view) {
  showPin(keyedRows(document)[view.pin]);
}

function followKey(event, listing, view) {
  if (event.altKey || event.ctrlKey || event.metaKey)
    return;
  const rows = keyedRows(listing);
  const own = listing.querySelector(".cursor") ?? listing.querySelector(".pinned");
  const at = rows.indexOf(own);
  const target = {ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: rows.length - 1}[event.key];
  if (target !== undefined)
    pin(rows[Math.min(Math.max(target, 0), rows.length - 1)], view);
  else if (event.key === "Escape")
    pin(undefined, view);
  else if (event.key === "Enter")
    (listing.querySelector(".cursor a") ?? listing.querySelector(".pinned a"))?.click();
  else
    return;
  event.preventDefault();
}

function linkLines(listing, view) {
  const rowAt = (event) => event.target.closest("tr[data-line]") ?? undefined;
  listing.tabIndex = 0;
  listing.addEventListener("mouseover", (event) => markRows("linked", rowAt(event)?.dataset.line));
  listing.addEventListener("mouseleave", () => markRows("linked", undefined));
  listing.addEventListener("keydown", (event) => followKey(event, listing, view));
  listing.addEventListener("click", (event) => {
    const row = rowAt(event);
    if (row)
      pin(row.classList.contains("cursor") && !event.target.closest("a") ? undefined : row, view);
  });
}

function drawListing(block, {view}) {
  const hasShares = block.lines.some((line) => line.share);
  const hasNumbers = block.lines.some((line) => line.number);
  const table = element("table");
  for (const line of block.lines)
    table.append(drawLine(line, hasShares, hasNumbers));
  const listing = block.lines.length && element("div", "listing", table);
  if (block.folded)
    return element("details", "card", element("summary", "", block.title), listing);
  const made = card(block, listing);
  if (block.lines.some((line) => line.key)) {
    linkLines(listing, view);
    listing.ariaLabel = block.title;
    made.append(element("p", "note hint", listingHint));
  }
  return made;
}
