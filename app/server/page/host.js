// What surrounds the chat: the browser itself, or the widget on a shop's page.
// Either keeps the guest's `thread` for all tabs, and this tab's `draft` and `pending` message.

function browser(on) {
  const key = (name) => `rechain:${location.pathname}${name === "thread" || name === "handed" ? "" : `:${name}`}`;
  const fallback = {};
  // A browser may forbid storage. The chat then lasts until a reload.
  const use = (name, action) => {
    try {
      return action(name === "thread" ? localStorage : sessionStorage);
    } catch {
      return fallback[name] ?? null;
    }
  };
  const get = (name) => use(name, (shelf) => shelf.getItem(key(name)));
  const set = (name, value) => {
    fallback[name] = value;
    use(name, (shelf) => (value ? shelf.setItem(key(name), value) : shelf.removeItem(key(name))));
  };
  // An owner's backend hands over a thread in the fragment, which no server or log sees.
  const linked = new URLSearchParams(location.hash.slice(1)).get("thread");
  if (linked) {
    set("handed", linked);
    history.replaceState(null, "", location.pathname);
  }
  addEventListener("hashchange", () => location.reload());
  addEventListener("storage", (event) => event.key === key("thread") && on.change());
  if (window === top) on.focus();
  return { get, set, handed: get("handed"), cart: ({ link }) => open(link, "_blank", "noopener") };
}

// Only a storefront that the owner has allowed can frame this page, so the parent is trusted.
function widget(on) {
  return new Promise((resolve) => {
    let kept, shop;
    const tell = (message) => parent.postMessage(message, shop);
    const host = {
      isWidget: true,
      get: (name) => kept[name],
      set(name, value) {
        kept[name] = value;
        tell({ type: "keep", name, value });
      },
      cart: (given) => tell({ type: "cart", ...given }),
      close: () => tell({ type: "close" }),
    };
    addEventListener("message", ({ source, origin, data }) => {
      if (source !== parent) return;
      if (data.type === "cart") on.cart(data.isTaken);
      if (data.type !== "state") return;
      const isFirst = !kept;
      kept = { ...data.kept, thread: data.kept.thread ?? kept?.thread };
      shop = origin;
      Object.assign(host, { handed: data.handed, viewing: data.viewing });
      if (data.focus) on.focus();
      if (isFirst) resolve(host);
      else on.change();
    });
    parent.postMessage({ type: "ready" }, "*");
  });
}

export const connect = async (on) => (location.search === "?widget" && window !== top ? widget(on) : browser(on));
