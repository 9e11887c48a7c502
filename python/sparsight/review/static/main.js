// What the buttons do. Each has its key written on it.

import { moveOn, stepCards, stepPages } from "./cards.js";
import { drawnKind, startDrawing } from "./gates.js";
import { isPlaying, play, rowsInView } from "./player.js";
import { ask, chooseGate, chosenGate, edit, on, redo, say, seek, session, take, tell, undo } from "./session.js";
import { zoom } from "./slit.js";

let joining = null; // The first of two tracks.

const after = (items, item) => items[(items.indexOf(item) + 1) % items.length] ?? null;

function step(count) {
  play(false);
  seek(session.frame + count);
}

async function judge(action) {
  const { crossing } = session;
  await edit({ ...crossing, action, gate: chosenGate().sketch });
  await moveOn(crossing);
}

function add(side) {
  const { sketch, totals, outlines } = chosenGate();
  const [x, y] = session.spot ?? [0, 1].map((axis) => (outlines[0][0][axis] + outlines[0].at(-1)[axis]) / 2);
  return edit({ action: "add", gate: sketch, track: -1, frame: session.frame, direction: totals[side][0], x, y });
}

async function join() {
  const [track, other] = [joining, session.track];
  joining = track === null ? other : null;
  say(joining === null ? "" : `Choose the track that goes with ${joining}, and join again.`);
  if (track !== null && track !== other) {
    await edit({ action: "join", track, other });
    session.track = track;
  }
}

const hasTrack = () => session.track !== null;
const hasCrossing = () => session.crossing !== null;

// Each action, and when it can be taken.
const ACTIONS = {
  undo: [undo, () => session.state.edits],
  redo: [redo, () => session.undone.length],
  play: [() => play()],
  back: [(event) => step(event.shiftKey ? -10 : -1)],
  on: [(event) => step(event.shiftKey ? 10 : 1)],
  track: [async () => (session.track = after((await rowsInView()).map((row) => row.track).filter((each) => each > 0), session.track))],
  join: [join, hasTrack],
  split: [() => edit({ action: "split", track: session.track, frame: session.frame }), hasTrack],
  drop: [() => edit({ action: "drop", track: session.track }).then(() => (session.track = null)), hasTrack],
  wider: [() => zoom(0.5)],
  narrower: [() => zoom(2)],
  line: [() => startDrawing("line")],
  zone: [() => startDrawing("zone")],
  gate: [() => chooseGate(after(session.state.gates, chosenGate()).sketch.key), () => session.state.gates.length > 1],
  accept: [() => judge("accept"), hasCrossing],
  reject: [() => judge("reject"), hasCrossing],
  addFirst: [() => add(0), chosenGate],
  addSecond: [() => add(1), chosenGate],
  previous: [() => stepCards(-1)],
  next: [() => stepCards(1)],
  pageBack: [() => stepPages(-1)],
  pageOn: [() => stepPages(1)],
};

const buttons = Object.fromEntries([...document.querySelectorAll("[data-action]")].map((each) => [each.dataset.action, each]));
const canTake = (name) => Boolean(ACTIONS[name][1]?.() ?? !ACTIONS[name][1]);
let taken = Promise.resolve();

// In turn, so that a quick hand judges the card that the key before has led to.
function act(name, event) {
  taken = taken
    .then(() => canTake(name) && ACTIONS[name][0](event))
    .catch((error) => say(error.message, true))
    .then(() => tell("choice"));
}

for (const [name, button] of Object.entries(buttons)) button.addEventListener("click", (event) => act(name, event));

const KEYS = { " ": "Space", ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", "=": "+" };

addEventListener("keydown", (event) => {
  const key = (KEYS[event.key] ?? event.key).toLowerCase();
  const isCommand = event.altKey || ((event.ctrlKey || event.metaKey) && !"zy".includes(key));
  if (!session.state || isCommand || event.target.matches("td input")) return;
  if (key === "escape") {
    Object.assign(session, { track: null, crossing: null, spot: null });
    joining = null;
    startDrawing(null);
  }
  const name = Object.keys(buttons).find((each) => buttons[each].dataset.key.toLowerCase() === key);
  if (!name) return;
  event.preventDefault();
  event.target.blur();
  act(name === "undo" && event.shiftKey ? "redo" : name, event);
});

on("state gate choice", () => {
  for (const [name, button] of Object.entries(buttons)) button.disabled = !canTake(name);
  const label = (name, text) => (buttons[name].firstChild.textContent = `${text} `);
  label("play", isPlaying() ? "Pause" : "Play");
  label("addFirst", `Add ${chosenGate()?.totals[0][0] ?? ""}`);
  label("addSecond", `Add ${chosenGate()?.totals[1][0] ?? ""}`);
  buttons.join.ariaPressed = joining !== null;
  for (const kind of ["line", "zone"]) buttons[kind].ariaPressed = drawnKind() === kind;
});

addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  say(event.reason.message, true);
});

const state = await ask("state");
session.frame = state.first;
take(state);
say("The wheel zooms the picture. Each button shows its key.");
new ResizeObserver(() => tell("resize")).observe(document.getElementById("viewer"));
