// The labels of a plot. They are elements over the canvas, so that they can be
// clicked, searched and read aloud. A line's label lies along it. A point's label
// takes the nearest free place, and a thin line joins the two.
"use strict";

function overlaps(one, other) {
  return one.x < other.x + other.width && other.x < one.x + one.width &&
    one.y < other.y + other.height && other.y < one.y + one.height;
}

function putLabel(label, x, y, angle = 0) {
  Object.assign(label.style, {left: x + "px", top: y + "px", rotate: angle + "rad"});
}

// Sloping lines crowd at their upper end and flat ones at their left, so the label
// starts at the other end, and slides along until it is free. Returns small boxes that
// cover it.
function placeAlongLine(label, from, to, taken) {
  const margin = 8, {offsetWidth: width, offsetHeight: height} = label;
  const angle = Math.atan2(to.y - from.y, to.x - from.x);
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  const room = Math.hypot(to.x - from.x, to.y - from.y) - width;
  const placeAt = (slide) => {
    const start = from.y === to.y ? room - slide : slide;
    const [x, y] = [from.x + start * cos + height * sin, from.y + start * sin - height * cos];
    putLabel(label, x, y, angle);
    const boxes = [];
    for (let along = 0; along < width; along += height / 2)
      boxes.push({x: x + along * cos, y: y + (along + height / 2) * sin, width: height, height});
    return boxes;
  };
  for (let slide = margin; slide < room; slide += margin) {
    const boxes = placeAt(slide);
    if (!boxes.some((box) => taken.some((other) => overlaps(box, other))))
      return boxes;
  }
  return placeAt(margin);
}

// Returns the label's box, or nothing if the plot has no room for it.
function placeNearPoint(label, point, area, taken) {
  const directions = 16, {offsetWidth: width, offsetHeight: height} = label;
  for (let distance = 9; distance < area.width / 2; distance += 10)
    for (let step = 0; step < directions; step++) {
      const angle = 2 * Math.PI * step / directions;
      const box = {
        x: point.x + (distance + width / 2) * Math.cos(angle) - width / 2,
        y: point.y + (distance + height / 2) * Math.sin(angle) - height / 2, width, height,
      };
      if (box.x >= area.left && box.x + width <= area.right && box.y >= area.top &&
          box.y + height <= area.bottom && !taken.some((other) => overlaps(box, other))) {
        putLabel(label, box.x, box.y);
        return box;
      }
    }
  return undefined;
}

function layOutLabels(chart, block, layer) {
  const radius = 6;
  const pixelsOf = ([x, y]) => ({x: chart.scales.x.getPixelForValue(x), y: chart.scales.y.getPixelForValue(y)});
  const pointsOf = (style) => block.series.filter((series) => series.style === style).flatMap(({points}) => points);
  const taken = pointsOf("points").map(pixelsOf).map(({x, y}) =>
    ({x: x - radius, y: y - radius, width: 2 * radius, height: 2 * radius}));
  layer.replaceChildren();
  block.series.forEach((series, index) => {
    if (series.style !== "line" && series.style !== "guide")
      return;
    const label = layer.appendChild(element("span", "line-label", series.name));
    label.style.color = chart.data.datasets[index].borderColor;
    taken.push(...placeAlongLine(label, pixelsOf(series.points[0]), pixelsOf(series.points.at(-1)), taken));
  });
  return pointsOf("points").flatMap((point) => {
    const label = layer.appendChild(drawCell("span", {text: point[2], link: point[3]}, "point-label"));
    const at = pixelsOf(point);
    const box = placeNearPoint(label, at, chart.chartArea, taken);
    if (!box) {
      label.remove();
      return [];
    }
    taken.push(box);
    const nearest = (value, from, length) => Math.min(Math.max(value, from), from + length);
    return [[at, {x: nearest(at.x, box.x, box.width), y: nearest(at.y, box.y, box.height)}]];
  });
}

// A plugin of Chart.js, which keeps the labels in `layer`.
function labelPlugin(block, layer) {
  let leaders = [];
  return {
    id: "labels",
    afterUpdate(chart) {
      leaders = layOutLabels(chart, block, layer);
    },
    beforeDatasetsDraw({ctx}) {
      ctx.save();
      Object.assign(ctx, {strokeStyle: colour("accent"), lineWidth: 0.6});
      ctx.beginPath();
      for (const [from, to] of leaders) {
        ctx.moveTo(from.x, from.y);
        ctx.lineTo(to.x, to.y);
      }
      ctx.stroke();
      ctx.restore();
    },
  };
}
