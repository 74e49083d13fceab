// Draws one answer: the flag, the tree, the declared codes, desks, evidence, alternatives and precedents.
import { element } from "./dom.js";
import { listOf, percent, phrase, say, sentences } from "./words.js";

const FIELDS = ["title", "keywords", "abstract", "research_field"];
const LEAST_SHOWN = 0.05;
const COLOURS = 5; // .colour-0 and so on in style.css

export const badge = (word) => element(`span.badge.${word}`, {}, say(word));
export const named = ({ code, name }) => [element("code", {}, code), " ", name];

const disciplineOf = (path, tree) => path.levels[tree.flag_level - 1] ?? path.levels.at(-1);

// An answer always has the likeliest undeclared path. People see it only if there is something to it.
export function undeclaredOf({ undeclared_path: path, undeclared_probability: chance, review_reasons }) {
  const isLikely = path && Math.min(chance, path.probability) >= LEAST_SHOWN;
  return isLikely || review_reasons.includes("undeclared_discipline") ? path : null;
}

// Where nothing was judged, the priority is only what was assumed beforehand.
export function priorityOf({ declared, paths, review_priority }, tree) {
  const isKnown = declared.length ? declared.some(({ verdict }) => verdict !== "cannot_judge") : paths.length;
  return tree.calibrated && isKnown && say("priority", percent(review_priority));
}

export function duplicatesOf({ duplicates }) {
  const name = ({ row, id }) => say("rowNumber", `${row}`) + (id === null ? "" : ` (${id})`);
  return duplicates && say("duplicateOf", duplicates.map(name));
}

export function drawAnswer(proposal, answer, tree, { isStale = false, showsText = false }) {
  const discipline = (path) => disciplineOf(path, tree);
  const checks = answer.declared.map((check) => declared(check, answer, tree));
  const undeclared = undeclaredOf(answer);
  const order = [...new Set(answer.paths.map((path) => discipline(path).code))];
  const paths = answer.paths.map((path) => ({
    ...path,
    discipline: discipline(path),
    colour: `colour-${order.indexOf(discipline(path).code) % COLOURS}`,
  }));
  return [
    headline(answer, tree, isStale),
    paths.length && part("paths", branches(paths, 0)),
    answer.declared.length && part("declared", [element("ul.lines", {}, checks), muted(priorityOf(answer, tree))]),
    undeclared && part("undeclared", [element("ul", {}, alternative(undeclared)), muted(say("undeclaredChance", percent(answer.undeclared_probability)))]),
    answer.desks && part("desks", answer.desks.length ? answer.desks.map(({ name, probability }) => bar(name, probability)) : muted(say("no_desk"))),
    answer.duplicates && part("duplicate", duplicatesOf(answer)),
    (showsText || paths.some((path) => path.evidence?.length)) && part("evidence", evidence(proposal, paths)),
    answer.alternatives.length && part("alternatives", element("ul", {}, answer.alternatives.map(alternative))),
    answer.similar && part("similar", precedents(answer.similar, tree)),
  ];
}

export const reviewReasons = (answer) => listOf(answer.review_reasons.map((reason) => say(reason)));

export function headlineWords(answer, tree) {
  if (!answer.paths.length) return say("noPath");
  if (answer.review_reasons.includes("outside_scope")) return say("outside");
  if (answer.review_reasons.includes("too_little_text")) return say("thin");
  if (answer.interdisciplinary) return say("mayCross");
  return say("oneDiscipline", disciplineOf(answer.paths[0], tree).name);
}

export const muted = (words) => words && element("p.muted", {}, words);
const part = (word, content) => element(`section.${word}`, {}, element("h3", {}, say(word)), content);

function headline(answer, tree, isStale) {
  const why = answer.paths.length && muted(explanation(answer, tree));
  const review = isStale ? badge("outOfDate") : [badge(outcome(answer)), element("p.muted", {}, reviewReasons(answer))];
  return element(
    "div.headline",
    {},
    element("div", {}, element("h2", {}, headlineWords(answer, tree)), why),
    element("div.review", {}, review),
  );
}

function explanation(answer, tree) {
  const { paths, interdisciplinary, within_probability } = answer;
  const inside = within_probability !== null && say("withinChance", percent(within_probability));
  if (!tree.calibrated) return say("onlyRanked");
  if (answer.review_reasons.some((reason) => ["outside_scope", "too_little_text"].includes(reason))) return inside;
  const chance = percent(answer.interdisciplinary_probability);
  if (interdisciplinary) return sentences([say("mayCrossWhy", chance), inside]);
  const several = paths.length > 1 && say("severalCodes", paths.length, disciplineOf(paths[0], tree).name);
  return sentences([several, say("oneDisciplineWhy", chance), inside]);
}

// Green only where every declared code was checked, and agrees.
function outcome({ needs_review, declared }) {
  if (needs_review) return "needs_review";
  const verdicts = declared.map(({ verdict }) => verdict);
  return ["cannot_judge", "plausible", "agrees"].find((verdict) => verdicts.includes(verdict)) ?? "no_code";
}

function bar(label, probability) {
  const meter = element("progress", { value: probability, ariaHidden: "true" });
  return element("div.bar", {}, element("span", {}, label), meter, element("b", {}, percent(probability)));
}

// Paths that share a node share its line.
function branches(paths, depth) {
  const deeper = paths.filter((path) => path.levels[depth]);
  const lines = [...new Set(deeper.map((path) => path.levels[depth].code))].map((code) => {
    const through = deeper.filter((path) => path.levels[depth].code === code);
    const level = through[0].levels[depth];
    const colour = through.every((path) => path.colour === through[0].colour) ? through[0].colour : "shared";
    return element(`li.${colour}`, {}, bar(named(level), level.probability), branches(through, depth + 1));
  });
  return lines.length && element("ul.tree", {}, lines);
}

function alternative(path) {
  const name = path.levels.map((level) => level.name).join(" › ");
  return element("li", {}, bar(named({ code: path.code, name }), path.probability));
}

function precedents(similar, tree) {
  if (!similar.length) return muted(say("noPrecedents"));
  const lines = similar.map(({ id, title, codes, similarity }) => {
    const filed = codes.map((code) => element("span", {}, named({ code, name: tree.byCode.get(code)?.name })));
    const facts = element("div.facts", {}, id !== null && element("span", {}, `${id}`), filed);
    return element("li", {}, bar([title ?? say("untitled"), facts], similarity));
  });
  return [element("ul", {}, lines), muted(say("similarity"))];
}

function declared(check, answer, tree) {
  const facts = [
    check.probability !== null && percent(check.probability),
    check.parts_at_level && phrase({ code: "parts_at_level", params: { level: check.parts_at_level } }),
    check.verdict === "cannot_judge" && whyNotJudged(check, answer, tree),
  ];
  const details = element("span.muted", {}, facts.filter(Boolean).join(" · "));
  return element("li", {}, badge(check.verdict), element("span", {}, named(check)), details);
}

function whyNotJudged({ code }, answer, tree) {
  if (answer.review_reasons.some((reason) => ["unfamiliar_text", "too_little_text"].includes(reason))) {
    return say("textTooWeak");
  }
  const examples = tree.byCode.get(code)?.examples;
  return examples ? say("fewExamples", examples) : examples === 0 && say("noExamples");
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
