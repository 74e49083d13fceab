// Draws one answer: the flag, the tree, the declared codes, the evidence and the alternatives.
import { element } from "./dom.js";
import { listOf, percent, say } from "./words.js";

const FIELDS = ["title", "keywords", "abstract", "research_field"];
const COLOURS = 5; // .colour-0 and so on in style.css

export const badge = (word) => element(`span.badge.${word}`, {}, say(word));
export const named = ({ code, name }) => [element("code", {}, code), " ", name];

export function drawAnswer(proposal, answer, flagLevel) {
  const discipline = (path) => path.levels[flagLevel - 1] ?? path.levels.at(-1);
  const order = [...new Set(answer.paths.map((path) => discipline(path).code))];
  const paths = answer.paths.map((path) => ({
    ...path,
    discipline: discipline(path),
    colour: `colour-${order.indexOf(discipline(path).code) % COLOURS}`,
  }));
  return [
    headline(answer),
    paths.length && part("paths", tree(paths, 0)),
    answer.declared.length && part("declared", element("ul.lines", {}, answer.declared.map(declared))),
    paths.some((path) => path.evidence?.length) && part("evidence", evidence(proposal, paths)),
    answer.alternatives.length && part("alternatives", element("ul", {}, answer.alternatives.map(alternative))),
  ];
}

export const flagWord = (answer) =>
  answer.interdisciplinary ? "interdisciplinary" : answer.paths.length ? "single" : "noPath";

const part = (word, content) => element(`section.${word}`, {}, element("h3", {}, say(word)), content);

function headline(answer) {
  const chance = answer.paths.length && say("flagChance", percent(answer.interdisciplinary_probability));
  return element(
    "div.headline",
    {},
    element("div", {}, element("h2", {}, say(flagWord(answer))), element("p.muted", {}, chance)),
    element(
      "div.review",
      {},
      badge(answer.needs_review ? "needs_review" : "passes"),
      element("p.muted", {}, listOf(answer.review_reasons.map((reason) => say(reason)))),
    ),
  );
}

function bar(label, probability) {
  const meter = element("progress", { value: probability, ariaHidden: "true" });
  return element("div.bar", {}, element("span", {}, label), meter, element("b", {}, percent(probability)));
}

// Paths that share a node share its line.
function tree(paths, depth) {
  const deeper = paths.filter((path) => path.levels[depth]);
  const branches = [...new Set(deeper.map((path) => path.levels[depth].code))].map((code) => {
    const through = deeper.filter((path) => path.levels[depth].code === code);
    const level = through[0].levels[depth];
    const colour = through.every((path) => path.colour === through[0].colour) ? through[0].colour : "shared";
    return element(`li.${colour}`, {}, bar(named(level), level.probability), tree(through, depth + 1));
  });
  return branches.length && element("ul.tree", {}, branches);
}

function alternative(path) {
  const name = path.levels.map((level) => level.name).join(" › ");
  return element("li", {}, bar(named({ code: path.code, name }), path.probability));
}

function declared(check) {
  const facts = [
    check.probability !== null && percent(check.probability),
    check.parts_at_level && say("partsAt", check.parts_at_level),
  ];
  const details = element("span.muted", {}, facts.filter(Boolean).join(" · "));
  return element("li", {}, badge(check.verdict), element("span", {}, named(check)), details);
}

function evidence(proposal, paths) {
  const words = paths.flatMap((path) => (path.evidence ?? []).map((word) => ({ ...word, path })));
  words.sort((a, b) => b.weight - a.weight);
  // The legend lists the words too, so that colour is never the only sign.
  const legend = [...new Map(paths.map((path) => [path.discipline.code, path]))].map(([code, path]) => {
    const own = new Set(words.filter((word) => word.path.discipline.code === code).map(({ word }) => word));
    const name = element(`mark.${path.colour}`, {}, path.discipline.name);
    return own.size && element("li", {}, name, element("span.muted", {}, listOf([...own].slice(0, 6))));
  });
  const texts = FIELDS.map((field) => {
    const text = [proposal[field] ?? ""].flat().join("; ");
    const inField = words.filter((word) => word.field === field);
    return text && [element("dt", {}, say(field)), element("dd", {}, highlighted(text, inField))];
  });
  return [element("ul.lines", {}, legend), element("dl", {}, texts)];
}

// Where words overlap the strongest, which comes first, keeps its place.
function highlighted(text, words) {
  const kept = [];
  for (const word of words) {
    if (kept.every((other) => word.end <= other.start || other.end <= word.start)) kept.push(word);
  }
  kept.sort((a, b) => a.start - b.start);
  const characters = [...text]; // offsets count code points, and JavaScript's strings do not
  const slice = (start, end) => characters.slice(start, end).join("");
  const pieces = kept.map(({ start, end, path }, place) => [
    slice(kept[place - 1]?.end, start),
    element(`mark.${path.colour}`, { title: path.levels.at(-1).name }, slice(start, end)),
  ]);
  return [pieces, slice(kept.at(-1)?.end)];
}
