// A flame graph, with callers above their callees. A click widens a frame, and a
// second one opens its function. The search marks the frames that it finds.
"use strict";

const frameHeight = 20;

// The share of the width that lies under any of the frames, so that a function which
// calls itself counts once.
function widthUnder(frames) {
  let sum = 0, end = 0;
  for (const [, start, width] of [...frames].sort((one, other) => one[1] - other[1])) {
    sum += Math.max(start + width - Math.max(start, end), 0);
    end = Math.max(end, start + width);
  }
  return sum;
}

function drawFlame(block, {state}) {
  const graph = element("div", "flame");
  const count = element("span", "muted");
  const search = searchBox("Search", "Search the functions", state.query);
  const show = () => {
    const words = searchWords(state.query);
    const found = new Set(block.frames.filter(([depth, , , name]) => depth && words.length && hasWords(name, words)));
    count.textContent = !words.length ? "" : !found.size ? "no function matches"
      : `${percent(widthUnder(found))} of the time, in ${found.size} frame${found.size > 1 ? "s" : ""}`;
    graph.classList.toggle("searched", words.length > 0);
    graph.replaceChildren();
    const [, from, span] = block.frames[state.chosen] ?? block.frames[0];
    let deepest = 0;
    block.frames.forEach((frame, index) => {
      const [depth, start, width, name, category, link] = frame;
      const left = Math.max((start - from) / span, 0);
      const right = Math.min((start + width - from) / span, 1);
      if (right - left < (found.has(frame) ? 1e-6 : 0.001))
        return;
      deepest = Math.max(deepest, depth);
      const box = graph.appendChild(element("button", "in-" + category, name));
      box.classList.toggle("found", found.has(frame));
      box.title = `${name}: ${percent(width)}`;
      box.dataset.frame = index;
      Object.assign(box.style, {
        top: depth * frameHeight + "px", left: 100 * left + "%", width: 100 * (right - left) + "%",
      });
      box.addEventListener("click", () => choose(index, link));
    });
    graph.style.height = (deepest + 1) * frameHeight + "px";
  };
  const choose = (index, link) => {
    if (index === state.chosen && link) {
      location.hash = link;
      return;
    }
    state.chosen = index;
    show();
    graph.querySelector(`[data-frame="${index}"]`).focus({preventScroll: true});
  };
  search.addEventListener("input", () => {
    state.query = search.value;
    show();
  });
  show();
  return card(block, element("div", "tools", count, search), graph);
}
