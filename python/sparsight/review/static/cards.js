// The lists: crossings and what was set aside, with a crop each, and the changes.

import { boxAttributes, byId, html, svg } from "./dom.js";
import { play } from "./player.js";
import { ask, chosenGate, latest, look, on, picture, session } from "./session.js";

const list = { tab: "doubt", page: 0, total: 0, size: 1, cards: [] };
let chosen = -1; // Among all the pages.

function cardOf(card, index) {
  const [left, top, side] = card.crop;
  const crop = svg(
    "svg",
    { viewBox: `${left - 0.5} ${top - 0.5} ${side} ${side}` },
    svg("image", { x: left - 0.5, y: top - 0.5, width: side, height: side, "data-crop": `crop/${card.frame}/${card.crop.join("/")}` }),
    ...(chosenGate()?.outlines ?? []).map((shape) => svg("polygon", { points: shape.flat().join(" "), class: "gate" })),
    ...(card.box ? [svg("rect", { ...boxAttributes(card.box, side / 6), class: "spot" })] : []),
  );
  const title = [card.time.replace(/^(.*-\d\d |0:0?)/, ""), card.direction, card.track > 0 && `#${card.track}`].filter(Boolean).join(" ");
  const onclick = () => choose(list.page * list.size + index);
  const note = html("p", {}, card.reason ?? (card.review || card.doubt));
  return html("li", { class: `card ${card.review ?? ""}`, onclick }, crop, html("b", {}, title), note);
}

// One at a time, so that they leave the server free for the footage.
const showCrops = latest(async () => {
  for (const image of byId("cards").querySelectorAll("image"))
    if (image.isConnected) image.setAttribute("href", await picture(image.dataset.crop));
});

function showChoice() {
  byId("cards").querySelectorAll(".card").forEach((card, index) => {
    const isChosen = list.page * list.size + index === chosen;
    if (card.classList.toggle("chosen", isChosen)) card.scrollIntoView({ block: "nearest" });
  });
}

async function load() {
  const [{ tab, page }, gate] = [list, chosenGate()];
  const query = new URLSearchParams({ gate: session.gateKey ?? "", order: tab });
  const isListed = tab === "aside" || (tab !== "log" && gate);
  const found = isListed ? await ask(`${tab === "aside" ? tab : "crossings"}/${page}?${query}`) : { total: 0, cards: [] };
  if (tab !== list.tab || page !== list.page || gate !== chosenGate()) return;
  Object.assign(list, found);
  const none = isListed || tab === "log" ? "There are none." : "Draw a line or a zone, to count what crosses it.";
  const plain = tab === "log" && session.state.edits ? session.state.log : list.total ? [] : [none];
  byId("cards").replaceChildren(...list.cards.map(cardOf), ...plain.map((text) => html("li", { class: "plain" }, text)));
  const range = `${list.page * list.size + 1}–${list.page * list.size + list.cards.length} of ${list.total}`;
  const unseen = tab === "aside" ? "" : `; ${gate?.reviews.unseen ?? 0} to check`;
  byId("place").textContent = list.total ? range + unseen : "";
  for (const button of document.querySelectorAll("[data-tab]")) button.ariaPressed = button.dataset.tab === tab;
  showChoice();
  showCrops();
}

async function choose(place) {
  if (place < 0 || place >= list.total) return;
  chosen = place;
  if (Math.floor(place / list.size) !== list.page) {
    list.page = Math.floor(place / list.size);
    await load();
  }
  play(false);
  look(list.cards[place % list.size]);
  showChoice();
}

export const stepCards = (count) => choose(Math.max(chosen + count, 0));
export const stepPages = (count) => choose((list.page + count) * list.size);

// After a verdict on the chosen card, on to the next.
export function moveOn(judged) {
  const card = list.cards[chosen - list.page * list.size];
  if (card && ["track", "frame", "direction"].every((name) => card[name] === judged[name])) return stepCards(1);
}

function restart(tab = list.tab) {
  Object.assign(list, { tab, page: 0 });
  chosen = -1;
  load();
}

on("state", load);
on("gate", () => restart());
for (const button of document.querySelectorAll("[data-tab]")) button.addEventListener("click", () => restart(button.dataset.tab));
