// A flame graph, with callers above their callees. A click widens a frame, and a
// second one opens its function.
"use strict";

function drawFlame(block) {
  const rowHeight = 20;
  const graph = element("div", "flame");
  const show = (from, span, chosen) => {
    graph.replaceChildren();
    let deepest = 0;
    for (const frame of block.frames) {
      const [depth, start, width, name, category, link] = frame;
      const left = Math.max((start - from) / span, 0);
      const right = Math.min((start + width - from) / span, 1);
      if (right - left < 0.001)
        continue;
      deepest = Math.max(deepest, depth);
      const box = graph.appendChild(element("button", "in-" + category, name));
      box.title = `${name}: ${percent(width)}`;
      Object.assign(box.style, {
        top: depth * rowHeight + "px", left: 100 * left + "%", width: 100 * (right - left) + "%",
      });
      box.addEventListener("click", () => {
        if (frame === chosen && link)
          location.hash = link;
        else
          show(start, width, frame);
      });
    }
    graph.style.height = (deepest + 1) * rowHeight + "px";
  };
  show(0, 1);
  return card(block, graph);
}
