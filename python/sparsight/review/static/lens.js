// The part of the frame that is in view. The wheel zooms about the mouse.

import { byId, clamp, pointIn } from "./dom.js";
import { on, session, tell } from "./session.js";

const viewer = byId("viewer");
const lens = { left: 0, top: 0, share: 1 };

// The size of a pixel of the screen, in those of the frame.
export const unit = () => 1 / viewer.getScreenCTM().a;

export function isInView({ box: [left, top, width, height] }) {
  const [wide, high] = [viewer.clientWidth * unit(), viewer.clientHeight * unit()];
  const [x, y] = [lens.left + (lens.share * session.state.width) / 2, lens.top + (lens.share * session.state.height) / 2];
  return Math.abs(left + width / 2 - x) < (wide + width) / 2 && Math.abs(top + height / 2 - y) < (high + height) / 2;
}

function aim(left, top, share) {
  const { width, height } = session.state;
  Object.assign(lens, { left: clamp(left, 0, width * (1 - share)), top: clamp(top, 0, height * (1 - share)), share });
  viewer.setAttribute("viewBox", `${lens.left - 0.5} ${lens.top - 0.5} ${share * width} ${share * height}`);
  tell("lens");
}

viewer.addEventListener("wheel", (event) => {
  event.preventDefault();
  const [x, y] = pointIn(viewer, event);
  const share = clamp(lens.share * 1.25 ** Math.sign(event.deltaY), 1 / 16, 1);
  aim(x - ((x - lens.left) * share) / lens.share, y - ((y - lens.top) * share) / lens.share, share);
}, { passive: false });

on("state", () => aim(lens.left, lens.top, lens.share));
on("look", () => {
  const [[x, y], { width, height }] = [session.spot, session.state];
  aim(x - (lens.share * width) / 2, y - (lens.share * height) / 2, lens.share);
});
