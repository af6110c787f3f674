// Charts, drawn by Chart.js in the colours of the style sheet.
"use strict";

function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue("--" + name).trim();
}

function brief(value) {
  return Number(value.toPrecision(3)).toLocaleString("en", {maximumFractionDigits: 9});
}

// Each pair of points is joined, and a gap parts it from the next.
function makeLinks(series) {
  return {
    label: series.name,
    data: series.points.flatMap(([x, y], index) => index % 2 ? [{x, y}, {x, y: NaN}] : [{x, y}]),
    borderColor: colour("muted"),
    borderWidth: 1,
    borderDash: [2, 3],
    showLine: true,
    pointRadius: 0,
    pointHitRadius: 0,
    pointHoverRadius: 0,
  };
}

function makeDataset(series, index, hasBars, isMarked) {
  if (series.style === "links")
    return makeLinks(series);
  const isPoints = series.style === "points";
  const shade = colour(isPoints ? "text" : "series-" + index % 8);
  return {
    label: series.name,
    data: series.points.map(([x, y]) => hasBars ? y : {x, y}),
    backgroundColor: shade,
    borderColor: shade,
    borderWidth: hasBars ? 0 : series.style === "guide" ? 1.5 : 2,
    borderDash: series.style === "guide" ? [6, 4] : [],
    showLine: !isPoints,
    pointRadius: isPoints ? 5 : series.style === "line" && isMarked ? 3 : 0,
    maxBarThickness: 56,
  };
}

function makeAxis(block, title, isCategory, values) {
  const axis = {title: {display: Boolean(title), text: title}, stacked: block.shape === "bars"};
  if (isCategory)
    return {...axis, grid: {display: false}, ticks: {autoSkip: block.shape !== "bars"}};
  if (block.shape !== "log-plot")
    return {...axis, ticks: values.every(Number.isInteger) ? {precision: 0} : {}};
  const isRound = (value) => /^[13]\.000/.test(value.toExponential(3));
  const margin = 1.3;
  return {
    ...axis, type: "logarithmic", min: Math.min(...values) / margin, max: Math.max(...values) * margin,
    ticks: {callback: (value) => isRound(value) ? brief(value) : null},
  };
}

function configureChart(block) {
  const isFlat = block.shape === "bars";
  const hasBars = isFlat || block.shape === "columns";
  const points = block.series.flatMap((series) => series.points);
  const pointAt = ({datasetIndex, index, dataIndex}) => block.series[datasetIndex].points[dataIndex ?? index];
  const isDatum = (item) => block.series[item.datasetIndex].style !== "links";
  const across = makeAxis(block, block.x, hasBars, points.map(([x]) => x));
  const up = makeAxis(block, block.y, false, points.map(([, y]) => y));
  const describe = (item) => {
    const [x, y, label] = pointAt(item);
    return hasBars ? `${item.dataset.label}: ${brief(y)}`
      : `${label || item.dataset.label}: ${brief(x)}, ${brief(y)}`;
  };
  return {
    type: hasBars ? "bar" : "scatter",
    data: {
      labels: hasBars ? block.series[0].points.map(([, , label]) => label) : [],
      datasets: block.series.map((series, index) =>
        makeDataset(series, index, hasBars, block.shape === "plot" && series.points.length < 40)),
    },
    options: {
      animation: false,
      maintainAspectRatio: false,
      indexAxis: isFlat ? "y" : "x",
      scales: isFlat ? {x: up, y: across} : {x: across, y: up},
      plugins: {
        legend: {display: block.series.length > 1 && !block.labelled, position: "bottom", labels: {boxWidth: 12}},
        tooltip: {filter: isDatum, callbacks: {label: describe}},
      },
      onClick(event, items) {
        const item = items.find(isDatum);
        const link = item && pointAt(item)[3];
        if (link)
          location.hash = link;
      },
    },
  };
}

// A chart can be drawn only once it is in the page, so it is put into `pending`.
function drawChart(block, {pending}) {
  const canvas = element("canvas");
  canvas.setAttribute("role", "img");
  canvas.ariaLabel = block.title;
  const labels = block.labelled && element("div", "labels");
  const holder = element("div", "chart " + block.shape, canvas, labels);
  if (block.shape === "bars")
    holder.style.height = 60 + 30 * (block.series.length > 1) + 22 * block.series[0].points.length + "px";
  pending.push(() => {
    Chart.defaults.color = colour("muted");
    Chart.defaults.borderColor = colour("line");
    Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
    return new Chart(canvas, {...configureChart(block), plugins: labels ? [labelPlugin(block, labels)] : []});
  });
  return card(block, holder);
}
