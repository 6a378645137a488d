// Builds the page's parts. Every text goes in as a text node, never as markup.

export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

export const button = (text, onclick, attributes = {}) =>
  element("button", { type: "button", onclick, ...attributes }, text);

const webAddress = (value) => (/^https?:\/\//i.test(value ?? "") ? value : null);
const words = (name) => name.replaceAll("_", " ");

// "Big Sleep, The (1946)" is said "The Big Sleep".
function spoken(title) {
  const bare = title.replace(/(\s\([^()]*\))*\s\((18|19|20)\d\d\)$/, "");
  return bare.replace(/^([^(]+?), (The|An?|L[ae]s?|El|Il|D(?:er|ie|as))(?=$|:)/, "$2 $1");
}

function price(column, value) {
  if (value === 0) return "Free";
  const amount = value.toFixed(2);
  return column.unit.length === 1 ? column.unit + amount : `${amount} ${column.unit}`.trim();
}

function facts(item, columns) {
  const shown = columns.filter(({ name, kind, role }) =>
    !["text", "url"].includes(kind) && !["price", "regular_price"].includes(role) && (item[name] ?? false) !== false);
  const texts = shown
    .sort((a, b) => (b.role === "year") - (a.role === "year"))
    .flatMap(({ name, kind, role, unit }) => {
      if (kind === "list") return item[name].slice(0, 3);
      if (kind === "boolean") return words(name);
      return kind === "number" && role !== "year" ? `${words(name)} ${item[name]} ${unit}` : item[name];
    });
  return [...new Set(texts)].slice(0, 5).join(" · ");
}

// Where there is no picture, a tile with the title's initials, in a colour of its own.
function tile(title) {
  const initials = (title.replace(/^(The|An?) /, "").match(/[\p{L}\p{N}]+/gu) ?? []).slice(0, 2).map((word) => [...word][0]);
  const node = element("div", { class: "picture tile", "aria-hidden": true }, initials.join(""));
  node.style.setProperty("--hue", [...title].reduce((sum, c) => (sum * 31 + c.codePointAt(0)) % 360, 0));
  return node;
}

function card(item, columns, say) {
  const [image, link, cost] = ["image", "link", "price"].map((role) => columns.find((c) => c.role === role));
  const title = spoken(item.title);
  const [src, href] = [image, link].map((column) => webAddress(item[column?.name]));
  const onerror = (event) => event.target.replaceWith(tile(title));
  const action = (sign, label, text, request) =>
    button(sign, () => say({ text, request }), { "aria-label": `${label}: ${title}`, title: label });
  const ids = [item.id];
  return element(
    "li",
    { class: "card" },
    src ? element("img", { class: "picture", src, alt: "", loading: "lazy", onerror }) : tile(title),
    element(
      "div",
      { class: "about" },
      element("h3", { title }, href ? element("a", { href, target: "_blank", rel: "noopener" }, title) : title),
      cost && cost.name in item && element("p", { class: "price" }, price(cost, item[cost.name])),
      element("p", { class: "facts" }, facts(item, columns)),
      element("p", { class: "reason" }, item.reason),
    ),
    element(
      "div",
      { class: "actions" },
      action("♥", "Like", `I like ${title}`, { intent: "chat", liked: ids }),
      action("✕", "Not for me", `Not ${title}`, { disliked: ids }),
      action("More like this", "More like this", `More like ${title}`, { liked: ids, others: true }),
    ),
  );
}

export const cards = (items, columns, say) =>
  element("ol", { class: "cards" }, items.map((item) => card(item, columns, say)));

export function answers({ question, items, act }, say) {
  const offered = (question?.options ?? []).map((option, place) =>
    button(option, () => say({ text: option, request: question.requests[place] })));
  const others = [];
  if (question) others.push(["No preference", {}]);
  if (items.length && act !== "answer") others.push(["Show me others", { intent: "more" }]);
  return element(
    "div",
    { class: "row answers", role: "group", "aria-label": "Suggested answers" },
    offered,
    others.map(([text, request]) => button(text, () => say({ text, request }), { class: "quiet" })),
  );
}

const STEPS = {
  filter: (input) => (input.conditions ?? []).map((own) => own.label).join(", ") || "Not seen before",
  similar: () => "Similar ones",
  search: (input) => `Close to “${input.description}”`,
  rank: (input) => (input.order_by ? `Sorted by ${words(input.order_by)}` : "Ranked best"),
  seed: () => "Those you named",
  look_up: () => "Looked up",
};

function plan(form) {
  if (!form) return "A button, so nothing had to be interpreted.";
  // A turn that was stored before there were commands has its terms.
  return (form.commands ?? Object.keys(form.terms ?? {})).join(" · ");
}

function funnel(tracker, shown) {
  const steps = tracker.map((step) => [STEPS[step.tool]?.(step.input) ?? words(step.tool), step.after]);
  const rows = [["In the catalog", tracker[0].before], ...steps, ["Shown", shown]];
  const most = Math.log1p(tracker[0].before) || 1;
  return element("ol", { class: "funnel" }, rows.map(([label, count]) => {
    const bar = element("span", { class: "bar" });
    bar.style.width = `${(100 * Math.log1p(count)) / most}%`;
    return element("li", {}, element("span", {}, label), bar, element("b", {}, count.toLocaleString()));
  }));
}

export function sources({ evidence = [], items }) {
  const name = ({ item, source }) => {
    const title = items.find((own) => own.id === item)?.title;
    return title ? `${spoken(title)}: ${words(source)}` : words(source);
  };
  const entries = evidence.map((own) => element("li", {}, element("span", {}, name(own)), own.text));
  return entries.length
    ? element("details", { class: "sources" }, element("summary", {}, "Sources"), element("ul", {}, entries))
    : "";
}

export function reasoning({ trace, act, items, relaxed, seconds }) {
  const entry = (name, ...content) => [element("dt", {}, name), element("dd", {}, ...content)];
  return element(
    "details",
    {},
    element("summary", {}, "How I chose"),
    element(
      "dl",
      {},
      trace.rechains.flatMap((tried) => entry("Planned again", `${plan(tried.form)}. ${tried.feedback}`)),
      entry("Plan", plan(trace.form)),
      trace.tracker.length > 0 && entry("Candidates", funnel(trace.tracker, items.length)),
      relaxed.length > 0 && entry("Not met", relaxed.join(", ")),
      entry("Act", `${words(act)}, after ${seconds.toFixed(1)} s`),
    ),
  );
}
