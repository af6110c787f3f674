// Shows the page that the address names after its '#'.
"use strict";

const chunks = new Map();
for (const chunk of document.querySelectorAll("script[data-pages]"))
  for (const id of chunk.dataset.pages.trim().split(" "))
    chunks.set(id, chunk);

async function loadPage(id) {
  const chunk = chunks.get(id);
  if (chunk.dataset.coding === "json")
    return JSON.parse(chunk.textContent)[id];
  const bytes = Uint8Array.from(atob(chunk.textContent), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return (await new Response(stream).json())[id];
}

const drawers = {
  paragraph: drawParagraph, tiles: drawTiles, items: drawItems, table: drawTable,
  chart: drawChart, listing: drawListing, flame: drawFlame,
};

function drawBlocks(blocks, view, pending) {
  const parts = [];
  let pair = null;
  for (const [index, block] of blocks.entries()) {
    const made = drawers[block.kind](block, {view, state: view.blocks[index] ??= {}, pending});
    if (block.side === "wide") {
      parts.push(made);
      pair = null;
      continue;
    }
    // A left block after a right one starts a new row.
    if (!pair || (block.side === "left" && pair.lastChild.firstChild))
      parts.push(pair = element("div", "pair", element("div"), element("div")));
    (block.side === "left" ? pair.firstChild : pair.lastChild).append(made);
  }
  return parts;
}

let charts = [];
let shownView = null;

function leavePage() {
  if (shownView)
    rememberPositions(shownView);
  storeViews();
}

async function showPage() {
  const links = [...document.querySelectorAll("nav a")];
  const hash = location.hash;
  const id = chunks.has(hash.slice(1)) ? hash.slice(1) : links[0].hash.slice(1);
  const page = await loadPage(id);
  if (hash !== location.hash)
    return;
  leavePage();
  shownView = viewOfEntry();
  charts.forEach((chart) => chart.destroy());
  const main = document.querySelector("main");
  const pending = [];
  main.replaceChildren(element("h1", "", page.title), ...drawBlocks(page.blocks, shownView, pending));
  charts = pending.map((draw) => draw());
  // The page "loop-3" is under "loops".
  for (const link of links)
    link.classList.toggle("current", link.hash === "#" + id.replace(/-\d+$/, "s") || link.hash === "#" + id);
  restorePin(shownView);
  restorePositions(shownView);
  main.dataset.page = id;
}

addEventListener("hashchange", showPage);
addEventListener("pagehide", leavePage);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", showPage);
showPage();
