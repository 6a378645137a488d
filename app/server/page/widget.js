// The launcher on a shop's page. The server puts `assistant` before this and wraps both in a function.
// The chat is in a frame, so neither side's styles reach the other. What it must remember is kept
// here, in the shop's own storage, since browsers may deny a frame any.

const script = document.currentScript;
const server = new URL(".", script.src);
const page = { viewing: script.dataset.product || null, handed: script.dataset.thread || null };
const isPhone = () => matchMedia("(max-width: 480px)").matches;

const keyOf = (name) => `rechain:${server.href}:${name}`;

function stored(name, value) {
  const key = keyOf(name);
  try {
    const shelf = name === "thread" ? localStorage : sessionStorage;
    if (value === undefined) return shelf.getItem(key);
    return value ? shelf.setItem(key, value) : shelf.removeItem(key);
  } catch {
    return null;
  }
}

const host = document.createElement("rechain-widget");
const root = host.attachShadow({ mode: "open" });
const sheet = new CSSStyleSheet();
sheet.replaceSync(`
  :host { all: initial !important; }
  button, iframe { position: fixed; z-index: 2147483000; right: 20px; border: 0; box-shadow: 0 8px 32px #0004; }
  button {
    bottom: 20px; min-height: 52px; max-width: calc(100vw - 40px); padding: 0 22px; border-radius: 26px; cursor: pointer;
    background: ${assistant.color}; color: ${assistant.ink}; font: 600 16px system-ui, sans-serif;
  }
  button:focus-visible { outline: 3px solid #fff; box-shadow: 0 0 0 6px #000; }
  iframe { bottom: 20px; width: 440px; height: min(760px, 100dvh - 40px); border-radius: 16px; background: #fff; color-scheme: light; }
  @media (max-width: 480px) { iframe { inset: 0; width: 100%; height: 100dvh; border-radius: 0; } }
  @media print { button, iframe { display: none; } }
`);
root.adoptedStyleSheets = [sheet];
const launcher = root.appendChild(document.createElement("button"));
launcher.textContent = assistant.name;
let frame = null;
let wantsFocus = false;

const tell = (message) => frame?.contentWindow?.postMessage(message, server.origin);

function tellState() {
  const kept = Object.fromEntries(["thread", "pending", "draft"].map((name) => [name, stored(name)]));
  tell({ type: "state", kept, ...page, focus: wantsFocus });
}

function show(isOpen, isAsked) {
  if (isOpen && !frame) {
    frame = root.appendChild(document.createElement("iframe"));
    Object.assign(frame, { title: assistant.name, src: new URL("?widget", server) });
  }
  if (frame) frame.hidden = !isOpen;
  launcher.hidden = isOpen;
  stored("open", isOpen && "yes");
  // Focus moves only at the shopper's own request.
  wantsFocus = isOpen && isAsked;
  if (isOpen) tellState();
  else if (isAsked) launcher.focus({ preventScroll: true });
}

// A page that adds the item itself cancels the event. Otherwise the browser goes to the link.
function toCart({ item, link }) {
  const isTaken = !dispatchEvent(new CustomEvent("rechain:cart", { detail: item, cancelable: true }));
  if (!isTaken && /^https?:\/\//i.test(link ?? "")) location.href = link;
  else tell({ type: "cart", isTaken });
}

launcher.onclick = () => show(true, true);
addEventListener("storage", ({ key }) => {
  wantsFocus = false;
  if (key === keyOf("thread")) tellState();
});
addEventListener("message", ({ source, origin, data }) => {
  if (source !== frame?.contentWindow || origin !== server.origin) return;
  const handlers = {
    ready: tellState,
    keep: () => stored(data.name, data.value ?? null),
    close: () => show(false, true),
    cart: () => toCart(data),
  };
  handlers[data.type]?.();
});

window.rechain = {
  open: () => show(true, true),
  close: () => show(false, false),
  view(product) {
    page.viewing = product == null ? null : String(product);
    wantsFocus = false;
    tellState();
  },
};

function attach() {
  document.body.append(host);
  // On a phone the chat would cover the page that the shopper has just come to see.
  if (stored("open") && !isPhone()) show(true, false);
}
if (document.body) attach();
else addEventListener("DOMContentLoaded", attach);
