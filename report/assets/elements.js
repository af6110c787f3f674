// The simple blocks of a page. Data only ever become text nodes.
"use strict";

function element(tag, classes, ...children) {
  const made = document.createElement(tag);
  if (classes)
    made.className = classes;
  made.append(...children.filter((child) => child));
  return made;
}

function card(block, ...children) {
  return element("section", "card",
    block.title && element("h2", "", block.title), ...children,
    block.note && element("p", "note", block.note));
}

function percent(share) {
  return (100 * share).toFixed(1) + "%";
}

const qualityHints = {
  caution: "Caution: it rests on few samples or cycles",
  unreliable: "Unreliable: it rests on too few samples or cycles",
};

function drawCell(tag, cell, classes = "") {
  const made = element(tag, [classes, cell.tone, cell.quality].join(" ").trim());
  const holder = cell.link ? made.appendChild(element("a")) : made;
  holder.textContent = cell.text ?? "";
  if (cell.link)
    holder.href = "#" + cell.link;
  if (cell.full || cell.quality)
    made.title = cell.full ?? qualityHints[cell.quality];
  return made;
}

function addBar(cell, share) {
  cell.classList.add("bar");
  cell.style.setProperty("--share", percent(Math.min(Math.max(share, 0), 1)));
}

function drawParagraph(block) {
  return element("p", block.tone === "muted" ? "muted" : `notice is-${block.tone}`,
    block.text);
}

function drawTiles(block) {
  return element("div", "tiles", ...block.tiles.map((tile) =>
    element("div", "tile", element("span", "", tile.label),
      drawCell("b", tile.value), element("small", "", tile.detail))));
}

function drawItems(block) {
  const items = block.items.map((item) => element("li", `is-${item.lead.tone}`,
    item.lead.text && drawCell("b", {...item.lead, tone: ""}),
    item.lead.text && ": ", item.text,
    ...item.tags.flatMap((tag) => [" ", element("span", "tag", tag)]),
    item.advice && element("div", "advice", item.advice),
    item.command && element("pre", "", item.command)));
  return card(block, element(block.ranked ? "ol" : "ul", "", ...items));
}

function drawListing(block) {
  const hasShares = block.lines.some((line) => line.share);
  const hasNumbers = block.lines.some((line) => line.number);
  const table = element("table");
  for (const line of block.lines) {
    const heat = hasShares && element("td", "number", line.share && percent(line.share));
    if (line.share)
      addBar(heat, line.share);
    const row = table.appendChild(element("tr", line.tone, heat,
      hasNumbers && element("td", "number muted", line.number),
      element("td", "", line.text || " ",
        line.remark && element("span", "warn", "  ; " + line.remark))));
    if (line.key)
      row.title = row.dataset.line = line.key;
  }
  const listing = block.lines.length && element("div", "listing", table);
  if (!block.folded)
    return card(block, listing);
  return element("details", "card", element("summary", "", block.title), listing);
}

// Pointing at a line marks those that belong to it, and a click brings them into
// view.
function markLines(event) {
  const own = event.target.closest("tr[data-line]");
  if (!own)
    return;
  const shown = new Set([own.closest(".listing")]);
  for (const row of document.querySelectorAll("tr[data-line]")) {
    const isLinked = row.classList.toggle("linked", row.dataset.line === own.dataset.line);
    const listing = isLinked && row.closest(".listing");
    if (listing && event.type === "click" && !shown.has(listing)) {
      shown.add(listing);
      listing.scrollTop = row.offsetTop - listing.clientHeight / 3;
    }
  }
}
document.addEventListener("mouseover", markLines);
document.addEventListener("click", markLines);
