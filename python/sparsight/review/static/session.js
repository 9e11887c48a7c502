// What the page knows, and its talk with the server, which does all the counting.

import { byId, clamp } from "./dom.js";

export const STRETCH = 100; // Frames in one request for rows, or for a slit.

export const session = {
  state: null,
  frame: 0,
  gateKey: null,
  track: null,
  crossing: null, // What a verdict would be on.
  spot: null, // Where an added crossing would be.
  undone: [],
};

const events = new EventTarget();
export const on = (names, listener) => names.split(" ").forEach((name) => events.addEventListener(name, listener));
export const tell = (name) => events.dispatchEvent(new Event(name));
export const chosenGate = () => session.state.gates.find((gate) => gate.sketch.key === session.gateKey);

export function say(text, isError = false) {
  byId("message").textContent = text;
  byId("message").className = isError ? "error" : "";
}

async function answered(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("The server does not answer, so nothing more is saved. Start sparsight review again.");
  });
  if (response.ok) return response;
  throw new Error((await response.json().catch(() => ({}))).error ?? response.statusText);
}

export const ask = async (path, options) => (await answered(path, options)).json();
export const askPicture = async (path) => URL.createObjectURL(await (await answered(path)).blob());

// Remembers the answers that were last used.
export function remembering(most, load, forget = () => {}) {
  const known = new Map();
  return (key) => {
    const answer = known.get(key) ?? load(key);
    known.delete(key);
    known.set(key, answer);
    answer.catch(() => known.delete(key));
    if (known.size > most) {
      const [oldest, value] = known.entries().next().value;
      known.delete(oldest);
      value.then(forget, () => {});
    }
    return answer;
  };
}

// Runs a task once at a time, and once more if it was called for meanwhile.
export function latest(task) {
  let [isRunning, isDue] = [false, false];
  return async () => {
    isDue = true;
    if (isRunning) return;
    isRunning = true;
    try {
      while (isDue) {
        isDue = false;
        await task();
      }
    } finally {
      isRunning = false;
    }
  };
}

export const picture = remembering(200, askPicture, URL.revokeObjectURL);
const stretches = remembering(60, ask);

// The rows and crossings of these frames, and of some more round them.
export async function stretchOf(first, last) {
  const asked = [];
  for (let start = Math.max(first, 0) - (Math.max(first, 0) % STRETCH); start <= last; start += STRETCH)
    asked.push(stretches(`stretch/${start}/${STRETCH}?version=${session.state.version}`));
  const parts = await Promise.all(asked);
  return {
    frames: Object.assign({}, ...parts.map((part) => part.frames)),
    colours: Object.assign({}, ...parts.map((part) => part.colours)),
    crossings: parts.flatMap((part) => part.crossings[session.gateKey] ?? []),
  };
}

export function seek(frame) {
  session.frame = clamp(Math.round(frame), session.state.first, session.state.last);
  tell("frame");
}

export function chooseGate(key) {
  if (key === session.gateKey) return;
  Object.assign(session, { gateKey: key, crossing: null, spot: null });
  tell("gate");
}

// Goes to a crossing, or to something that was set aside.
export function look(item) {
  const track = item.track > 0 ? item.track : null;
  Object.assign(session, { track, crossing: item.direction ? item : null, spot: [item.x, item.y] });
  seek(item.frame);
  tell("look");
  tell("choice");
}

export function take(state) {
  session.state = state;
  if (!chosenGate()) Object.assign(session, { gateKey: state.gates[0]?.sketch.key ?? null, crossing: null });
  tell("state");
}

const post = (path, body) =>
  ask(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

export async function edit(change, stillUndone = []) {
  try {
    const state = await post("edit", change);
    session.undone = stillUndone;
    if (change.gate) session.gateKey = change.gate.key;
    take(state);
    say(`Saved: ${state.log[0]}`);
  } catch (error) {
    tell("state"); // Puts back what was dragged or typed.
    throw error;
  }
}

export async function undo() {
  const [last] = session.state.log;
  const state = await post("undo", {});
  session.undone.push(state.undone);
  take(state);
  say(`Undone: ${last}`);
}

export const redo = () => edit(session.undone.at(-1), session.undone.slice(0, -1));
