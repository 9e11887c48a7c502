// The pixels on the chosen line against time, with each crossing marked.

import { byId, clamp, pointIn, svg } from "./dom.js";
import { play } from "./player.js";
import { STRETCH, chosenGate, latest, look, on, picture, seek, session, stretchOf, tell } from "./session.js";

const slit = byId("slit");
const view = { first: 0, count: 400 };
let tilesShown = "";

const chosenLine = () => (chosenGate()?.sketch.kind === "line" ? chosenGate().sketch : null);
const columnOf = (frame) => ((frame - view.first) / view.count) * slit.clientWidth;

export function zoom(factor) {
  view.count = clamp(view.count * factor, STRETCH / 2, 16 * STRETCH);
  tell("resize");
}

// The line's upper end, or else its left one, is at the top.
function endsOf({ points: [x1, y1, x2, y2] }) {
  const isTurned = Math.abs(y2 - y1) > Math.abs(x2 - x1) ? y2 < y1 : x2 < x1;
  return isTurned ? { isTurned, x: x2, y: y2, dx: x1 - x2, dy: y1 - y2 } : { isTurned, x: x1, y: y1, dx: x2 - x1, dy: y2 - y1 };
}

function markOf(crossing, line) {
  const { x, y, dx, dy } = endsOf(line);
  const row = (((crossing.x - x) * dx + (crossing.y - y) * dy) / (dx * dx + dy * dy)) * slit.clientHeight;
  const turn = { right: 0, down: 90, left: 180, up: 270 }[crossing.direction];
  const onpointerdown = (event) => {
    event.stopPropagation();
    play(false);
    look(crossing);
  };
  const transform = `translate(${columnOf(crossing.frame)} ${row}) rotate(${turn})`;
  const about = svg("title", {}, `${crossing.direction}, frame ${crossing.frame} ${crossing.review}`);
  return svg("path", { d: "M-5 -6L7 0L-5 6z", transform, class: `mark ${crossing.review}`, onpointerdown }, about);
}

// One tile after another, from the frame in view outwards, as each has to be decoded.
const showTiles = latest(async () => {
  const line = chosenLine();
  const wanted = () => JSON.stringify([chosenLine()?.points, view, slit.clientWidth, slit.clientHeight]);
  if (!line || tilesShown === wanted()) return;
  const [own, starts, end] = [wanted(), [], Math.min(view.first + view.count, session.state.last + 1)];
  for (let start = view.first - (view.first % STRETCH); start < end; start += STRETCH) starts.push(start);
  byId("tiles").replaceChildren();
  byId("tiles").setAttribute("transform", endsOf(line).isTurned ? `matrix(1 0 0 -1 0 ${slit.clientHeight})` : "");
  tilesShown = "";
  for (const start of starts.sort((a, b) => Math.abs(a - session.frame) - Math.abs(b - session.frame))) {
    const count = Math.min(STRETCH, session.state.last + 1 - start);
    const href = await picture(`slit/${start}/${count}?${new URLSearchParams({ gate: line.key, at: line.points })}`);
    if (wanted() !== own) return;
    const [x, width] = [columnOf(start), columnOf(start + count) - columnOf(start) + 0.5];
    byId("tiles").append(svg("image", { href, x, width, height: slit.clientHeight, preserveAspectRatio: "none" }));
  }
  tilesShown = own;
});

const showMarks = latest(async () => {
  const [line, { first, count }] = [chosenLine(), view];
  if (!line) return;
  const { frames, crossings } = await stretchOf(first, first + count);
  const ticks = [0, 1, 2, 3, 4].map((part) => Math.round(first + (part * count) / 5));
  const now = columnOf(session.frame + 0.5);
  byId("marks").replaceChildren(
    ...ticks.map((at) => svg("text", { x: columnOf(at), y: slit.clientHeight - 4, class: "tick" }, `| ${frames[at]?.time ?? ""}`)),
    svg("line", { x1: now, x2: now, y2: slit.clientHeight, class: "now" }),
    ...crossings.map((crossing) => markOf(crossing, line)),
  );
});

on("state gate frame resize", () => {
  const { first, last } = session.state;
  byId("slit-note").textContent = `The pixels on ${chosenLine()?.name} against time. A shape with no arrow may be a miss, and one with two a double.`;
  byId("slit-panel").hidden = !chosenLine();
  view.count = Math.min(view.count, last + 1 - first);
  const isInView = session.frame >= view.first && session.frame < view.first + view.count;
  view.first = Math.round(clamp(isInView ? view.first : session.frame - view.count / 4, first, last + 1 - view.count));
  showTiles();
  showMarks();
});

slit.addEventListener("pointerdown", (event) => {
  const [column, row] = pointIn(slit, event);
  const [{ x, y, dx, dy }, share] = [endsOf(chosenLine()), row / slit.clientHeight];
  Object.assign(session, { spot: [x + share * dx, y + share * dy].map(Math.round), track: null, crossing: null });
  play(false);
  seek(view.first + (column / slit.clientWidth) * view.count - 0.5);
});
