// Reads the roofline as it is drawn. For each dot it gives the label, the dot's place,
// and the line at which its dotted line ends. Then it counts the labels that collide.
const lines = charts[0].data.datasets;
const [dots, links] = [lines[0].data, lines.at(-1).data];
const labels = [...document.querySelectorAll(".point-label a")];

function passesThrough({data: [from, to]}, {x, y}) {
  const height = from.y === to.y ? from.y : from.y * x / from.x;
  return x >= from.x && x <= to.x && Math.abs(height / y - 1) < 1e-9;
}

const described = dots.map((dot, index) => {
  const end = links[3 * index + 1];
  const roof = lines.slice(1, -1).find((line) => passesThrough(line, end));
  return `dot ${labels[index].textContent} ${brief(dot.x)} ${brief(dot.y)} ${roof.label} ${brief(end.y)}`;
});
// The box around a sloping label is far larger than its text.
const boxes = [...document.querySelectorAll(".labels > *")]
  .filter((label) => !parseFloat(label.style.rotate)).map((label) => label.getBoundingClientRect());
const collisions = boxes.filter((one) => boxes.some((other) => one !== other && overlaps(one, other)));
return [...described, `${collisions.length} of ${boxes.length} level labels collide`].join("\n");
