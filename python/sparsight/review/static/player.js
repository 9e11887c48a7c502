// The footage, with its boxes and trails.

import { boxAttributes, byId, svg } from "./dom.js";
import { isInView, unit } from "./lens.js";
import { askPicture, chosenGate, latest, on, seek, session, stretchOf, tell } from "./session.js";

const TRAIL = 25; // Frames.
const MOST_NUMBERED = 30;
let started = null; // When playing began, and at which frame.

export const isPlaying = () => started !== null;

export async function rowsInView() {
  return (await stretchOf(session.frame, session.frame)).frames[session.frame]?.rows ?? [];
}

export function play(wanted = !isPlaying()) {
  if (wanted && session.frame === session.state.last) seek(0);
  started = wanted ? { time: performance.now(), frame: session.frame } : null;
  tell("choice");
  if (wanted) requestAnimationFrame(advance);
}

function advance() {
  if (!isPlaying()) return;
  const passed = ((performance.now() - started.time) / 1000) * session.state.fps * byId("pace").value;
  // A machine that cannot keep up plays more slowly, and does not leap.
  const due = Math.min(Math.floor(started.frame + passed), shown.frame + 8);
  if (due > session.frame) seek(due);
  if (session.frame === session.state.last) play(false);
  else requestAnimationFrame(advance);
}

function trailOf(track, frames, frame) {
  const [a, b, c, d, e, f] = frames[frame].fromGround;
  const points = [];
  for (let at = frame - TRAIL; at <= frame; at++) {
    const [x, y] = frames[at]?.rows.find((row) => row.track === track)?.ground ?? [];
    if (x !== undefined) points.push(a * x + b * y + c, d * x + e * y + f);
  }
  return points.join(" ");
}

function objectsIn({ frames, colours }, frame) {
  const pixel = unit();
  const inView = (frames[frame]?.rows ?? []).filter(isInView);
  return inView.flatMap((row) => {
    const box = boxAttributes(row.box, 12 * pixel);
    if (row.track < 0) return [svg("rect", { ...box, class: "trail", stroke: "#999" })];
    const stroke = colours[row.track];
    const look = `box ${row.bridged ? "bridged" : ""} ${row.track === session.track ? "chosen" : ""}`;
    const number = svg("text", { x: box.x, y: box.y - 4 * pixel, fill: stroke, "font-size": 13 * pixel }, row.track);
    return [
      svg("polyline", { points: trailOf(row.track, frames, frame), class: "trail", stroke }),
      svg("rect", { ...box, class: look, stroke, "data-track": row.track }),
      ...(inView.length <= MOST_NUMBERED || row.track === session.track ? [number] : []),
    ];
  });
}

const shown = { frame: null, address: null };

const show = latest(async () => {
  const { frame } = session;
  const wanted = frame === shown.frame ? shown.address : askPicture(`frame/${frame}`);
  const [address, stretch] = await Promise.all([wanted, stretchOf(frame - TRAIL, frame)]);
  if (address !== shown.address) {
    await Object.assign(new Image(), { src: address }).decode();
    byId("picture").setAttribute("href", address);
    URL.revokeObjectURL(shown.address);
  }
  Object.assign(shown, { frame, address });
  const spot = session.spot && !isPlaying() ? [{ cx: session.spot[0], cy: session.spot[1] }] : [];
  const spots = spot.map((place) => svg("circle", { ...place, r: 3 * unit(), class: "spot" }));
  byId("objects").replaceChildren(...objectsIn(stretch, frame), ...spots);
  const time = stretch.frames[frame]?.time ?? "";
  byId("moment").value = time.startsWith("frame") ? time : `${time} · frame ${frame}`;
});

function showTimeline() {
  const { width, height, first, last } = session.state;
  byId("picture").setAttribute("width", width);
  byId("picture").setAttribute("height", height);
  Object.assign(byId("seek"), { min: first, max: last, value: session.frame });
  const busy = chosenGate()?.busy ?? [0];
  const top = Math.max(...busy, 1);
  byId("busy").setAttribute("viewBox", `0 0 ${busy.length} ${top}`);
  byId("busy").replaceChildren(svg("path", { d: busy.map((count, at) => `M${at} ${top}v${-count}h1v${count}`).join("") }));
}

on("state gate", showTimeline);
on("state frame choice resize lens", show);
on("frame", () => (byId("seek").value = session.frame));
byId("pace").addEventListener("change", () => isPlaying() && (started = { time: performance.now(), frame: session.frame }));
byId("seek").addEventListener("input", (event) => {
  play(false);
  seek(event.target.value);
});
