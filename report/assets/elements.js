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
  caution: "Rough: this figure rests on few samples, or on a very short timing",
  unreliable: "Unreliable: this figure rests on too few samples, or on too short a timing",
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

function searchBox(placeholder, ariaLabel, value = "") {
  return Object.assign(element("input"), {type: "search", placeholder, ariaLabel, value});
}

function searchWords(query = "") {
  return query.toLowerCase().split(/\s+/).filter((word) => word);
}

function hasWords(text, words) {
  const lower = text.toLowerCase();
  return words.every((word) => lower.includes(word));
}
