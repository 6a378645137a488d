// An item's card, and the sheet that it opens. `shop` has the columns and what the buttons do.

import { button, element, entry, spoken, words } from "./dom.js";

const webAddress = (value) => (/^https?:\/\//i.test(value ?? "") ? value : null);
const withRole = (item, { columns }, role) => item[columns.find((own) => own.role === role)?.name];

function money(value, { columns }) {
  const { unit } = columns.find((own) => own.role === "price");
  if (value === 0) return "Free";
  if (/^[A-Z]{3}$/.test(unit)) return value.toLocaleString(undefined, { style: "currency", currency: unit });
  const amount = value.toLocaleString(undefined, { minimumFractionDigits: 2, maximumFractionDigits: 2 });
  return /\p{Sc}$/u.test(unit) ? unit + amount : `${amount} ${unit}`.trim();
}

function price(now, regular, shop) {
  if (now == null) return "";
  const was = regular > now && element("s", { "aria-label": `was ${money(regular, shop)}` }, money(regular, shop));
  return element("p", { class: was ? "price sale" : "price" }, money(now, shop), " ", was);
}

const priceOf = (item, shop) => price(withRole(item, shop, "price"), withRole(item, shop, "regular_price"), shop);

// The fields that tell most come first: the maker, the year, the options, then the kind.
function fields(item, { columns }, most, mostValues) {
  const order = (own) => [own.role === "maker", own.role === "year", own.per_variant, own.is_kind, true].indexOf(true);
  const isShown = ({ name, kind, role, is_constant }) =>
    !["text", "url"].includes(kind) && !["price", "regular_price"].includes(role) && !is_constant &&
    name !== "on_sale" && (item[name] ?? false) !== false;
  const text = ({ name, kind, unit }) => {
    if (kind === "list") return item[name].slice(0, mostValues).join(", ") + (item[name].length > mostValues ? "…" : "");
    return kind === "boolean" ? "Yes" : `${item[name]} ${unit}`;
  };
  const shown = columns.filter(isShown).sort((a, b) => order(a) - order(b)).slice(0, most);
  return element("dl", { class: "fields" }, shown.map((own) => entry(own.name === "vendor" ? "brand" : words(own.name), text(own))));
}

// Where there is no picture, a tile with the title's initials, in a colour of its own.
function tile(title) {
  const initials = (title.replace(/^(The|An?) /, "").match(/[\p{L}\p{N}]+/gu) ?? []).slice(0, 2).map((word) => [...word][0]);
  const node = element("div", { class: "picture tile", "aria-hidden": true }, initials.join(""));
  node.style.setProperty("--hue", [...title].reduce((sum, c) => (sum * 31 + c.codePointAt(0)) % 360, 0));
  return node;
}

function picture(item, shop) {
  const [src, title] = [webAddress(withRole(item, shop, "image")), spoken(item.title)];
  const onerror = (event) => event.target.replaceWith(tile(title));
  return src ? element("img", { class: "picture", src, alt: "", loading: "lazy", onerror }) : tile(title);
}

function linked(item, shop, text) {
  const href = webAddress(withRole(item, shop, "link"));
  const onclick = () => void shop.record("click", item);
  return href && element("a", { href, target: shop.isWidget ? "_top" : "_blank", rel: "noopener", onclick }, text);
}

// The reason names conditions as the tools do, and the chips as a shopper would.
function reason(item, { conditions = [], chips = [] }) {
  const text = item.reason.replace(/(\. )?Featured by the shop$/, "");
  const parts = text.split(/(?<=^|\. )Meets: /);
  if (parts.length < 2) return /^(From the catalog|You asked about it)$/.test(text) ? "" : text;
  const met = chips.filter((_, place) => parts[1].includes(conditions[place]));
  return parts[0] + (met.length ? `✓ ${met.join(", ")}` : "");
}

function card(item, turn, shop) {
  const title = spoken(item.title);
  const named = (label, more) => ({ "aria-label": `${label}: ${title}`, title: label, ...more });
  const node = element(
    "li",
    { class: "card", "data-item": item.id },
    button(picture(item, shop), () => shop.open(item), { class: "opener", tabindex: -1, "aria-hidden": true }),
    item.is_boosted && element("span", { class: "badge" }, "Featured"),
    element("div", { class: "mark" }, "Not for me", button("Undo", () => shop.rate(item, "unrated"), named("Undo"))),
    element(
      "div",
      { class: "about" },
      element("h3", { title }, linked(item, shop, title) || title),
      priceOf(item, shop),
      fields(item, shop, 3, 4),
      element("p", { class: "reason" }, reason(item, turn)),
    ),
    element(
      "div",
      { class: "actions" },
      button(shop.hasCart ? "View and buy" : "Details", () => shop.open(item), named("Details", { class: "primary" })),
      button("♥", () => shop.rate(item, "liked"), named("Like", { class: "like" })),
      button("✕", () => shop.rate(item, "disliked"), named("Not for me", { class: "dislike" })),
      button("Similar", () => shop.resemble(item, node), named("More like this")),
    ),
  );
  return node;
}

export const cards = (turn, shop) => element("ol", { class: "cards" }, turn.items.map((item) => card(item, turn, shop)));

export function mark(node, rating) {
  node.dataset.rating = rating ?? "";
  node.querySelector(".like").setAttribute("aria-pressed", rating === "liked");
  node.querySelector(".dislike").setAttribute("aria-pressed", rating === "disliked");
}

// `wishes` are the chips in force. A variant is chosen for the shopper only if they settle it.
export function sheet({ item, description, variants }, wishes, shop) {
  // Variants whose options are hidden still have to be told apart.
  const label = (own) => Object.values(own.options).join(" / ") || (variants.length > 1 ? own.sku ?? `Version ${variants.indexOf(own) + 1}` : "");
  const said = new Set(wishes.map((wish) => wish.toLowerCase().replace(/^(size|color) /, "")));
  const fits = (own) => Object.values(own.options).filter((value) => said.has(value.toLowerCase())).length;
  const fitting = variants.filter((own) => fits(own) === Math.max(...variants.map(fits)));
  const differ = new Set(variants.map((own) => own.price)).size > 1;
  const options = variants.map((own, place) =>
    element("option", { value: place }, label(own) + (differ && own.price != null ? ` – ${money(own.price, shop)}` : "")));
  const choice = element("select", { required: "" }, element("option", { value: "" }, "Choose…"), options);
  if (fitting.length === 1) choice.value = variants.indexOf(fitting[0]);
  const cost = element("div");
  const showPrice = () => {
    const own = variants[choice.value];
    cost.replaceChildren(own ? price(own.price, own.regular_price, shop) : priceOf(item, shop));
  };
  choice.onchange = showPrice;
  showPrice();
  const onsubmit = (event) => {
    event.preventDefault();
    shop.toCart(item, variants[choice.value], webAddress(withRole(item, shop, "link")));
  };
  const buying = element(
    "form",
    { class: "buying", onsubmit },
    variants.some(label) && element("label", {}, "In stock", choice),
    shop.hasCart && element("button", { class: "primary" }, "Add to cart"),
  );
  const others = { ...shop, columns: shop.columns.filter((own) => !own.per_variant) };
  return [
    picture(item, shop),
    element("h2", { id: "sheet-title" }, spoken(item.title)),
    cost,
    variants.length ? buying : element("p", {}, "Not available now"),
    element("p", { id: "cart-note", role: "status" }),
    ...description.map((paragraph) => element("p", {}, paragraph)),
    fields(item, others, 12, 8),
    linked(item, shop, "Go to its page") || "",
  ];
}
