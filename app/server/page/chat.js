import * as api from "./api.js";
import { cards, mark, sheet } from "./cards.js";
import { button, element, spoken } from "./dom.js";
import { connect } from "./host.js";
import { answers, chipsOf, reasoning, sources } from "./views.js";

const $ = (id) => document.getElementById(id);
const RATINGS = ["liked", "disliked", "unrated"];
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

let host, shop;
let turns = [];
let ratings = new Map();
// Stops the message that is being answered, if there is one.
let running = null;
// Messages, ratings and reading the thread take turns, so none draws over another.
let queue = Promise.resolve();
const inTurn = (task) => (queue = queue.then(task).catch(failed));
const thread = () => host.handed ?? host.get("thread");

function report(message, retry) {
  $("problem").hidden = !message;
  $("problem").replaceChildren(message ?? "", retry ? button("Try again", retry) : "");
}

// A thread that the shop handed over has its conditions, so no guest's chat may stand in for it.
function failed(error, retry) {
  const isDead = error.status === 404 && host.handed;
  report(isDead ? "This conversation has ended. Open it again from the shop." : error.message, !isDead && retry);
}

const ratingIn = ({ request }) => request?.intent === "chat" && RATINGS.find((name) => request[name]?.length);

function showState() {
  const last = turns.at(-1) ?? { conditions: [] };
  $("conditions").replaceChildren(...chipsOf(last).map((text, place) =>
    button(text, () => say({ text: `Remove “${text}”`, request: { drop: [last.conditions[place]] } }), {
      class: "chip",
      "aria-label": `Remove ${text}`,
    })));
  const isEmpty = !$("turns").childElementCount;
  $("welcome").hidden = !isEmpty;
  $("restart").hidden = isEmpty;
  for (const node of document.querySelectorAll(".card")) mark(node, ratings.get(node.dataset.item));
}

// A turn's place on the page, filled as its parts arrive.
function openTurn(text) {
  const list = element("div");
  const reply = element("p", { class: "reply waiting" });
  const node = element("article", {}, text && element("p", { class: "said" }, text), list, reply);
  $("turns").append(node);
  showState();
  return {
    node,
    items: (event) => event.items.length && list.replaceChildren(cards(event, shop)),
    reply: (piece) => reply.append(piece.text),
    close(turn) {
      if (turn.items.length && !list.childElementCount) list.replaceChildren(cards(turn, shop));
      reply.textContent = turn.reply;
      reply.classList.remove("waiting");
      // A shopper should read that these are not what they asked for before they see them.
      if (turn.relaxed.length) list.before(reply);
      if (turn.act === "chat") return;
      document.querySelector(".answers")?.remove();
      node.append(answers(turn, say), element("div", { class: "notes" }, reasoning(turn), sources(turn)));
    },
  };
}

// A rating marks its card, and leaves the list where it is.
function add(turn, view) {
  const rating = ratingIn(turn);
  if (rating) for (const item of turn.request[rating]) ratings.set(item, rating);
  else (view ?? openTurn(turn.text)).close(turn);
  turns.push(turn);
  showState();
}

// Only the chat scrolls. `scrollIntoView` would move a page around it too.
function reveal(node = $("turns").lastChild) {
  if (!node) return;
  const { clientHeight } = $("scroller");
  $("scroller").scrollTop = node.offsetTop - Math.max(clientHeight - node.offsetHeight, 0);
}

// Another tab may have gone on with the conversation, or started it over.
async function catchUp() {
  let read = { turns: [], starters: shop.starters };
  try {
    if (thread()) read = await api.readThread(thread());
  } catch (error) {
    if (error.status !== 404 || host.handed) throw error;
    host.set("thread", null);
  }
  $("starters").replaceChildren(...read.starters.map((own) => button(own.text, () => say(own))));
  const outline = (all) => JSON.stringify(all.map(({ text, reply }) => [text, reply]));
  if (outline(read.turns) === outline(turns)) return showState();
  [turns, ratings] = [[], new Map()];
  $("turns").replaceChildren();
  for (const turn of read.turns) add(turn);
  showState();
  reveal();
}

function setRunning(controller) {
  running = controller;
  document.body.toggleAttribute("data-busy", Boolean(controller));
  $("turns").setAttribute("aria-busy", Boolean(controller));
  $("send").hidden = Boolean(controller);
  $("stop").hidden = !controller;
}

function setDraft(text) {
  $("text").value = text;
  host.set("draft", text);
}

async function answer(said, key, signal) {
  const view = openTurn(said.text);
  reveal(view.node);
  try {
    if (!thread()) host.set("thread", await api.startThread());
    const items = (event) => (view.items(event), reveal(view.node));
    const turn = await api.send(thread(), said, key, { items, reply: view.reply }, signal);
    $("announcer").textContent = turn.reply;
    if (turn.number === turns.length) return add(turn, view), reveal(view.node);
    view.node.remove();
    await catchUp();
  } catch (error) {
    view.node.remove();
    const before = turns.length;
    // The server may have stored the turn just before the connection ended.
    await catchUp().catch(showState);
    if (turns.slice(before).some(({ text }) => text === said.text)) return;
    if (!said.request && !$("text").value) setDraft(said.text);
    if (signal.aborted) return;
    failed(error, () => {
      if ($("text").value === said.text) setDraft("");
      say(said, key);
    });
  }
}

// A message is kept until it is answered. Sent again with its key, it is not applied twice.
function say(said, key = newKey()) {
  if (running) return;
  const hadFocus = document.hasFocus();
  said = { viewing: host.viewing ?? null, ...said };
  host.set("pending", JSON.stringify({ said, key, handed: host.handed }));
  setRunning(new AbortController());
  report(null);
  inTurn(async () => {
    await answer(said, key, running.signal);
    if (!isLeaving) host.set("pending", null);
    setRunning(null);
    // The button that was pressed may be gone.
    if (hadFocus && document.hasFocus() && document.activeElement === document.body) focus();
  });
}

// Leaving the page ends its requests, which then fail before it is gone.
let isLeaving = false;
addEventListener("beforeunload", () => {
  isLeaving = true;
  setTimeout(() => (isLeaving = false), 2000);
});

function rate(item, rating) {
  if (ratings.get(item.id) === rating) return;
  const [before, title] = [ratings.get(item.id), spoken(item.title)];
  const text = { liked: `I like ${title}`, disliked: `Not ${title}`, unrated: `Undo: ${title}` }[rating];
  ratings.set(item.id, rating);
  showState();
  $("announcer").textContent = text;
  inTurn(async () => {
    try {
      const turn = await api.send(thread(), { text, request: { intent: "chat", [rating]: [item.id] } }, newKey(), {});
      if (turn.number === turns.length) turns.push(turn);
      else await catchUp();
    } catch (error) {
      ratings.set(item.id, before);
      showState();
      throw error;
    }
  });
}

// The conditions in force belong to the latest list. An older card starts a search of its own.
function resemble(item, node) {
  const lists = turns.filter((turn) => turn.items.length);
  const own = lists[[...document.querySelectorAll(".cards")].indexOf(node.parentNode)];
  const isCurrent = own === lists.at(-1) && own.act !== "answer";
  const request = isCurrent ? { liked: [item.id], others: true } : { intent: "find", liked: [item.id] };
  say({ text: `More like ${spoken(item.title)}`, request });
}

// What is not counted costs the shopper nothing, so a failure stays quiet.
const record = (action, item) => api.record(thread(), action, item.id).catch(() => {});

async function openSheet(item) {
  record("click", item);
  try {
    const details = await api.readItem(thread(), item.id);
    $("sheet-body").replaceChildren(...sheet(details, chipsOf(turns.at(-1) ?? { conditions: [] }), shop));
    if (!$("sheet").open) $("sheet").showModal();
  } catch (error) {
    report(error.message);
  }
}

function toCart(item, { cart_url, ...variant }, link) {
  record("cart", item);
  host.cart({ item: { id: item.id, title: item.title, ...variant }, link: cart_url || link });
}

// On a phone, focus would raise the keyboard.
function focus() {
  if (matchMedia("(pointer: fine)").matches) $("text").focus({ preventScroll: true });
}

function present({ name, greeting, color, ink, contact }, { noun, longest_message }) {
  document.title = $("name").textContent = name;
  $("greeting").textContent = greeting;
  $("contact").textContent = contact ? `To reach a person: ${contact}` : "";
  $("text").maxLength = longest_message;
  $("text").placeholder = `Ask about ${noun}s`;
  $("close").hidden = !host.isWidget;
  const root = document.documentElement;
  root.classList.toggle("widget", Boolean(host.isWidget));
  root.style.setProperty("--accent", color);
  root.style.setProperty("--on-accent", ink);
}

function listen() {
  $("composer").onsubmit = (event) => {
    event.preventDefault();
    const text = $("text").value.trim();
    if (!text || running) return;
    setDraft("");
    say({ text });
  };
  $("text").oninput = () => host.set("draft", $("text").value);
  $("stop").onclick = () => running?.abort();
  $("close").onclick = () => host.close();
  $("sheet-close").onclick = () => $("sheet").close();
  $("restart").onclick = () => {
    running?.abort();
    inTurn(async () => {
      await api.restartThread(thread()).catch((error) => error.status === 404 || Promise.reject(error));
      await catchUp();
      report(null);
      focus();
    });
  };
  addEventListener("keydown", ({ key }) => key === "Escape" && !$("sheet").open && host.close?.());
  document.addEventListener("visibilitychange", () => document.hidden || inTurn(catchUp));
  addEventListener("focus", () => inTurn(catchUp));
}

async function load() {
  const cart = (isTaken) => ($("cart-note").textContent = isTaken ? "Added to your cart." : "Please add it from its page in the shop.");
  host = await connect({ focus, cart, change: () => shop && inTurn(catchUp) });
  const catalog = await api.readCatalog();
  const isPriced = catalog.columns.some(({ role }) => role === "price");
  const hasCart = catalog.assistant.has_cart || (host.isWidget && isPriced);
  shop = { ...catalog, isWidget: host.isWidget, hasCart, rate, resemble, record, toCart, open: openSheet };
  present(catalog.assistant, catalog);
  listen();
  const pending = JSON.parse(host.get("pending") ?? "null");
  // A message that failed as the page was left is in both places.
  if (pending?.said.text === host.get("draft")) host.set("draft", null);
  $("text").value ||= host.get("draft") ?? "";
  $("send").disabled = false;
  await inTurn(catchUp);
  if (pending && (pending.handed ?? null) === (host.handed ?? null)) say(pending.said, pending.key);
}

load().catch((error) => report(error.message, () => location.reload()));
