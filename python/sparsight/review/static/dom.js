// Makes elements. Children that are strings become text, never markup.

export const byId = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

export const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

// Where an event lies in an SVG's own coordinates.
export function pointIn(element, event) {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(element.getScreenCTM().inverse());
  return [x, y];
}

// Pixel centres are whole numbers. A box is at least so large, so that a point shows inside it.
export function boxAttributes([left, top, width, height], least) {
  const [wide, high] = [Math.max(width, least), Math.max(height, least)];
  return { x: left - 0.5 - (wide - width) / 2, y: top - 0.5 - (high - height) / 2, width: wide, height: high };
}
