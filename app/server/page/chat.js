import * as api from "./api.js";
import { answers, button, cards, element, reasoning, sources } from "./views.js";

const $ = (id) => document.getElementById(id);
const KEPT = `rechain:${location.pathname}`;

let columns = [];
let busy = false;
let thread = null;
// A guest's thread lasts in this browser. One that the shop handed over, only in this tab.
let shelf = "localStorage";

// A browser may forbid storage, as in a shop's frame. The chat then lasts until a reload.
function stored(use, name = shelf) {
  try {
    return use(window[name]);
  } catch {
    return null;
  }
}

function keep(id) {
  thread = id;
  stored((storage) => (id ? storage.setItem(KEPT, id) : storage.removeItem(KEPT)));
}

function report(message, retry) {
  $("problem").hidden = !message;
  $("problem").replaceChildren(message ?? "", retry ? button("Try again", retry) : "");
}

function showConditions(labels) {
  $("conditions").replaceChildren(
    ...labels.map((label) =>
      button(label, () => say({ text: `Remove “${label}”`, request: { drop: [label] } }), {
        class: "chip",
        "aria-label": `Remove ${label}`,
      })),
  );
}

function showWelcome() {
  const empty = !$("turns").childElementCount;
  $("welcome").hidden = !empty;
  $("restart").hidden = empty;
}

// A turn's place on the page, filled as its parts arrive.
function openTurn(text) {
  const list = element("div");
  const reply = element("p", { class: "reply waiting" });
  const node = element("article", {}, text && element("p", { class: "said" }, text), list, reply);
  $("turns").append(node);
  showWelcome();
  const items = (turn) => turn.items.length && list.replaceChildren(cards(turn.items, columns, say));
  return {
    node,
    items,
    reply: (piece) => reply.append(piece.text),
    close(turn) {
      if (!list.childElementCount) items(turn);
      reply.textContent = turn.reply;
      reply.classList.remove("waiting");
      // A like changes no list, so the question before it still stands.
      if (turn.act !== "chat") document.querySelector(".answers")?.remove();
      if (turn.act !== "chat") node.append(answers(turn, say), reasoning(turn), sources(turn));
      showConditions(turn.conditions);
    },
  };
}

function reveal(node) {
  const fits = node.offsetHeight < $("scroller").clientHeight;
  node.scrollIntoView({ block: fits ? "end" : "start" });
}

async function say(said, key = crypto.getRandomValues(new Uint32Array(4)).join("-")) {
  if (busy) return;
  busy = true;
  document.body.setAttribute("aria-busy", true);
  report(null);
  const view = openTurn(said.text);
  reveal(view.node);
  try {
    if (!thread) keep(await api.startThread());
    const items = (event) => (view.items(event), reveal(view.node));
    const turn = await api.send(thread, said, key, { items, reply: view.reply });
    view.close(turn);
    reveal(view.node);
    $("announcer").textContent = turn.reply;
  } catch (error) {
    view.node.remove();
    if (error.status === 404) clear(null);
    showWelcome();
    if (!said.request && !$("text").value) $("text").value = said.text;
    report(error.message, () => {
      if ($("text").value === said.text) $("text").value = "";
      say(said, key);
    });
  } finally {
    busy = false;
    document.body.removeAttribute("aria-busy");
    // The button that was pressed may be gone. On a phone, focus would raise the keyboard.
    const lost = document.activeElement === document.body;
    if (lost && matchMedia("(pointer: fine)").matches) $("text").focus();
  }
}

function clear(next) {
  keep(next);
  $("turns").replaceChildren();
  showConditions([]);
  showWelcome();
}

$("composer").onsubmit = (event) => {
  event.preventDefault();
  const text = $("text").value.trim();
  if (!text || busy) return;
  $("text").value = "";
  say({ text });
};

$("restart").onclick = async () => {
  if (busy) return;
  try {
    clear(await api.restartThread(thread));
  } catch (error) {
    if (error.status !== 404) return report(error.message);
    clear(null);
  }
  report(null);
  $("text").focus();
};

async function load() {
  // An owner's backend hands over a thread in the fragment, which no server or log sees.
  const handed = new URLSearchParams(location.hash.slice(1)).get("thread");
  const kept = (storage) => storage.getItem(KEPT);
  if (handed || stored(kept, "sessionStorage")) shelf = "sessionStorage";
  keep(handed ?? stored(kept));
  if (handed) history.replaceState(null, "", location.pathname);
  const catalog = await api.readCatalog();
  columns = catalog.columns;
  $("text").maxLength = catalog.longest_message;
  $("text").placeholder = `Ask about ${catalog.noun}s`;
  $("invitation").textContent = "Say what you need, what you have liked, or what to leave out.";
  let { starters, turns = [] } = catalog;
  try {
    if (thread) ({ starters, turns } = await api.readThread(thread));
  } catch (error) {
    if (error.status !== 404) throw error;
    keep(null);
  }
  $("starters").replaceChildren(...starters.map((own) => button(own.text, () => say(own))));
  for (const turn of turns) openTurn(turn.text).close(turn);
  showWelcome();
  if ($("turns").lastChild) reveal($("turns").lastChild);
}

addEventListener("hashchange", () => location.reload());
load().catch((error) => report(error.message, () => location.reload()));
