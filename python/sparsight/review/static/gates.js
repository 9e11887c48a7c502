// Lines and zones: drawn and dragged over the footage, and named in the table of totals.

import { byId, clamp, html, pointIn, svg } from "./dom.js";
import { unit } from "./lens.js";
import { chooseGate, edit, on, say, session, tell } from "./session.js";

const viewer = byId("viewer");
let draft = null; // A gate that is being drawn: its kind, and its corners so far. The last follows the mouse.
let drag = null; // A gate that is being moved: by one corner, or whole.

export const drawnKind = () => draft?.kind;

const cornersOf = (points) => points.flatMap((x, at) => (at % 2 ? [] : [[x, points[at + 1]]]));
const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]) / unit();
const inFrame = ([x, y]) => [clamp(x, 0, session.state.width - 1), clamp(y, 0, session.state.height - 1)].map(Math.round);

export function startDrawing(kind) {
  draft = kind && kind !== draft?.kind ? { kind, corners: [] } : null;
  const hints = { line: "Drag from one end to the other.", zone: "Drag a rectangle; or click each corner, and then the first again." };
  say(hints[draft?.kind] ?? "");
  tell("choice");
}

function finishDrawing(corners) {
  const { kind } = draft;
  const names = session.state.gates.map((gate) => gate.sketch.name);
  let number = 1;
  while (names.includes(`${kind} ${number}`)) number++;
  startDrawing(null);
  return edit({ action: "draw", gate: { key: crypto.randomUUID(), name: `${kind} ${number}`, kind, points: corners.flat() } });
}

function placeCorner(point) {
  const corners = draft.corners.slice(0, -1);
  const isBack = apart(point, corners[0]) < 8 || apart(point, corners.at(-1)) < 8;
  const isPull = corners.length === 1 && !isBack && !draft.isByClicks;
  draft.isByClicks = true;
  if (draft.kind === "line") return isBack || finishDrawing([corners[0], point]);
  if (isPull) return finishDrawing([corners[0], [point[0], corners[0][1]], point, [corners[0][0], point[1]]]);
  if (isBack) return corners.length < 3 || finishDrawing(corners);
  draft.corners.push(point);
}

viewer.addEventListener("pointerdown", (event) => {
  const point = inFrame(pointIn(viewer, event));
  const { gate, corner, track } = event.target.dataset;
  viewer.setPointerCapture(event.pointerId);
  if (draft) {
    if (!draft.corners.length) draft.corners = [point, point];
    return;
  }
  if (gate) {
    const { sketch } = session.state.gates[gate];
    drag = { sketch, corner, from: point, points: sketch.points };
    chooseGate(sketch.key);
  } else Object.assign(session, { track: track ? Number(track) : null, crossing: null, spot: point });
  tell("choice");
});

viewer.addEventListener("pointermove", (event) => {
  const point = inFrame(pointIn(viewer, event));
  if (draft?.corners.length) draft.corners[draft.corners.length - 1] = point;
  else if (drag && (drag.points !== drag.sketch.points || apart(point, drag.from) > 3)) {
    const moved = ([x, y]) => inFrame([x + point[0] - drag.from[0], y + point[1] - drag.from[1]]);
    drag.points = cornersOf(drag.sketch.points).flatMap((each, at) =>
      drag.corner === undefined ? moved(each) : at === Number(drag.corner) ? point : each,
    );
  } else return;
  showOutlines();
});

viewer.addEventListener("pointerup", (event) => {
  const { sketch, points } = drag ?? {};
  drag = null;
  if (draft?.corners.length) placeCorner(inFrame(pointIn(viewer, event)));
  else if (sketch && points !== sketch.points) edit({ action: "draw", gate: { ...sketch, points } });
});

function outlinesOf({ sketch, outlines }, index) {
  const [pixel, isChosen] = [unit(), sketch.key === session.gateKey];
  const corners = cornersOf(drag?.sketch.key === sketch.key ? drag.points : sketch.points);
  const shapes = corners.length ? [corners] : outlines;
  const [x, y] = shapes.flat().reduce((top, each) => (each[1] < top[1] ? each : top));
  const isOnTheRight = x > 0.8 * session.state.width;
  const name = { x: x + (isOnTheRight ? -8 : 8) * pixel, y: y + 16 * pixel, "text-anchor": isOnTheRight ? "end" : "start" };
  return [
    ...shapes.flatMap((shape) => [
      svg("polygon", { points: shape.flat().join(" "), class: `gate ${isChosen ? "chosen" : ""}` }),
      svg("polygon", { points: shape.flat().join(" "), class: "grip", "data-gate": index }),
    ]),
    ...(isChosen ? corners : []).map(([cx, cy], corner) =>
      svg("circle", { cx, cy, r: 6 * pixel, class: "handle", "data-gate": index, "data-corner": corner }),
    ),
    svg("text", { ...name, class: "name", "font-size": 14 * pixel }, sketch.name),
  ];
}

function showOutlines() {
  const pending = draft ? [svg("polygon", { points: draft.corners.flat().join(" "), class: "gate chosen" })] : [];
  viewer.classList.toggle("drawing", draft !== null);
  byId("outlines").replaceChildren(...session.state.gates.flatMap(outlinesOf), ...pending);
}

const totalCells = (label, automatic, corrected) => [
  html("td", {}, label),
  html("td", { class: "automatic" }, automatic),
  html("td", { class: `corrected ${automatic === corrected ? "" : "changed"}` }, corrected),
];

function totalsOf({ sketch, totals }) {
  const rename = (event) => {
    event.target.blur();
    edit({ action: "draw", gate: { ...sketch, name: event.target.value.trim() } });
  };
  const name = html("input", { value: sketch.name, "aria-label": `The name of ${sketch.name}`, onchange: rename });
  const onclick = () => edit({ action: "remove", gate: sketch });
  const remove = html("button", { "aria-label": `Remove ${sketch.name}`, title: "Remove", onclick }, "×");
  return html(
    "tbody",
    { "data-key": sketch.key, onpointerdown: () => chooseGate(sketch.key) },
    html("tr", {}, html("td", { rowspan: 2 }, name), ...totalCells(...totals[0]), html("td", { rowspan: 2 }, remove)),
    html("tr", {}, ...totalCells(...totals[1])),
  );
}

function showTotals() {
  const tracks = html("tbody", {}, html("tr", {}, html("td", {}), ...totalCells("tracks", ...session.state.tracks), html("td", {})));
  byId("gates").replaceChildren(byId("gates").tHead, ...session.state.gates.map(totalsOf), tracks);
}

on("state", showTotals);
on("state gate choice resize lens", showOutlines);
on("state gate", () => {
  for (const body of byId("gates").tBodies) body.classList.toggle("chosen", body.dataset.key === session.gateKey);
});
