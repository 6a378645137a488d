// What stands under a reply: suggested answers, sources, and how the items were chosen.

import { button, element, entry, spoken, words } from "./dom.js";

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
  filter: (input) => (input.conditions?.length ? "Fit your wishes" : "New to you"),
  similar: () => "Similar ones",
  goes_with: () => "Go with it",
  search: (input) => `Close to “${input.description}”`,
  seed: () => "Those you named",
};

function funnel(tracker, shown) {
  // A search that found nothing is followed by the looser one, which gave the items.
  const last = tracker.slice(tracker.findLastIndex((step) => step.before === tracker[0].before && step.tool === tracker[0].tool));
  const steps = last.filter((step) => step.tool in STEPS).map((step) => [STEPS[step.tool](step.input), step.after]);
  const rows = [["In the shop", tracker[0].before], ...steps, ["Shown", shown]];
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
  const entries = evidence.filter((own) => own.kind !== "search").map((own) => element("li", {}, element("span", {}, name(own)), own.text));
  return entries.length
    ? element("details", { class: "sources" }, element("summary", {}, "Sources"), element("ul", {}, entries))
    : "";
}

// A turn that was stored before there were chips has only its conditions.
export const chipsOf = (turn) => (turn.chips?.length ? turn.chips : turn.conditions);

export function reasoning(turn) {
  const { trace, items, relaxed, conditions } = turn;
  const ranking = trace.tracker.findLast((step) => step.tool === "rank")?.input;
  if (!items.length || !ranking) return "";
  const chips = chipsOf(turn);
  const way = ranking.descending ? "highest" : "lowest";
  return element(
    "details",
    {},
    element("summary", {}, "How I chose"),
    element(
      "dl",
      { class: "how" },
      chips.length > 0 && entry("You asked for", chips.join(", ")),
      relaxed.length > 0 && entry("Not met", relaxed.map((label) => chips[conditions.indexOf(label)] ?? label).join(", ")),
      entry("Narrowed down", funnel(trace.tracker, items.length)),
      entry("Order", ranking.order_by ? `The ${way} ${words(ranking.order_by)} first` : "The best fit first"),
    ),
  );
}
