// Builds nodes. Every text goes in as a text node, never as markup.

export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else node.setAttribute(name, value);
  }
  node.append(...children.flat(2).filter((child) => child || child === 0));
  return node;
}

export const button = (text, onclick, attributes = {}) =>
  element("button", { type: "button", onclick, ...attributes }, text);

export const entry = (name, ...content) => [element("dt", {}, name), element("dd", {}, ...content)];
export const words = (name) => name.replaceAll("_", " ");

// "Big Sleep, The (1946)" is said "The Big Sleep".
export function spoken(title) {
  const bare = title.replace(/(\s\([^()]*\))*\s\((18|19|20)\d\d\)$/, "");
  return bare.replace(/^([^(]+?), (The|An?|L[ae]s?|El|Il|D(?:er|ie|as))(?=$|:)/, "$2 $1");
}
