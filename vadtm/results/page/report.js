
// The page: findings, search, and the view of one topic.

const $ = (id) => document.getElementById(id);
const some = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const spell = (words) => words.filter((word) => word >= 0).map((word) => data.vocabulary[word]).join(", ");
const byId = new Map(data.topics.map((topic) => [topic.id, topic]));
const lowerCase = data.vocabulary.map((word) => word.toLowerCase());
const view = { topics: data.topics, sought: new Set(), hits: new Map(), topic: null, slice: -1, allChanges: false };
const FIRST_CHANGES = 6;

for (const topic of data.topics) {
  topic.changes = data.changes.filter((change) => change.topic === topic.id).sort((a, b) => a.cut - b.cut);
  const weights = topic.share.map((parts) => parts ** 2);
  topic.centre = weights.reduce((sum, w, t) => sum + w * t, 0) / (weights.reduce((sum, w) => sum + w) || 1);
}
const ORDERS = {
  time: (a, b) => a.centre - b.centre,
  size: (a, b) => b.overall - a.overall,
  coherence: (a, b) => b.coherence - a.coherence,
  number: (a, b) => a.id - b.id,
};
const HEADLINES = { birth: "● Emerges", end: "✕ Fades out", rise: "▲ Rises", fall: "▼ Falls", break: "◆ Wording changes" };

function changeCard(change, named) {
  const topic = byId.get(change.topic);
  const period = (first, last) => data.slices[first] + (last > first ? ` to ${data.slices[last]}` : "");
  const [before, after] = [percent(change.before * 1e4), percent(change.after * 1e4)];
  const isWide = change.stop - change.start > 2;
  const detail = change.kind === "break" ? `about ${Math.round(change.size * 100)}% of its wording is replaced`
    : isWide ? `averages ${before} before, ${after} after` : `from ${before} to ${after}`;
  const moved = (title, words) => words && html("span", { class: "moved" }, `${title} `, html("span", {}, words));
  return html("button", {
    class: "change", onclick: () => openTopic(topic, change.cut - (change.kind === "end")),
    title: `${period(change.start, change.cut - 1)} against ${period(change.cut, change.stop - 1)}`,
  },
  html("span", {},
    html("span", { class: "what" }, `${HEADLINES[direction(change)]} in ${data.slices[change.cut].replace(/^\d+s$/, "the $&")}`),
    named ? html("b", {}, topic.label) : " ", html("span", { class: "detail" }, detail)),
  named && sparkline(topic, change), moved("In:", change.came), moved("Out:", change.went));
}

function drawChanges(container, changes, named) {
  const none = html("p", { class: "note" }, "No change stands out from ordinary drift and sampling noise.");
  container.replaceChildren(...(changes.length ? changes.map((change) => changeCard(change, named)) : [none]));
}

function drawFindings() {
  const searching = $("search").value.trim() !== "";
  // The first few are of different topics, so that one topic's story does not fill them all.
  const firsts = data.changes.filter((change, i) => data.changes.findIndex((c) => c.topic === change.topic) === i);
  const few = [...new Set([...firsts, ...data.changes])].slice(0, FIRST_CHANGES);
  drawChanges($("changes"), view.allChanges ? data.changes : few, true);
  $("largest").hidden = searching;
  $("all-changes").hidden = data.changes.length <= FIRST_CHANGES;
  $("all-changes").textContent = view.allChanges ? "Show fewer" : `Show all ${data.changes.length}`;
  view.topics = data.topics.filter((topic) => !searching || view.hits.has(topic)).sort(ORDERS[$("order").value]);
  const captions = (topic) => {
    const fresh = (words, others) => spell(words.filter((word) => !others.includes(word)));
    const [early, late] = [fresh(topic.early, topic.late.slice(0, 5)), fresh(topic.late, topic.early.slice(0, 5))];
    if (view.hits.get(topic)?.captions) return view.hits.get(topic).captions;
    return early && early !== late ? [["early", early], ["late", late]] : [["top", spell(topic.words)]];
  };
  $("grid").replaceChildren(smallMultiples(view.topics, $("grid").clientWidth, $("scale").value === "same", captions,
    (topic) => openTopic(topic, view.hits.get(topic)?.slice ?? -1)));
}

// A whole word is matched alone. Failing that it is taken as a part of words, or as a longer form of one.
function search() {
  const query = $("search").value.trim().toLowerCase();
  const matching = (test) => query ? lowerCase.flatMap((word, i) => test(word) ? [i] : []) : [];
  const words = [
    (word) => word === query || word.split(/[ _]/).includes(query),
    (word) => word.includes(query),
    (word) => word.length >= Math.max(3, query.length - 3) && query.startsWith(word),
  ].map(matching).find((found) => found.length) ?? [];
  view.sought = new Set(words);
  view.hits = new Map();
  for (const topic of query ? data.topics : []) {
    const best = (t) => topic.top.probability[t].findIndex((word) => view.sought.has(word));
    const slices = allSlices.filter((t) => best(t) >= 0), home = words.find((word) => data.topics[data.homes[word]] === topic);
    if (slices.length) {
      const slice = slices.reduce((a, b) => best(b) < best(a) ? b : a);
      const word = data.vocabulary[topic.top.probability[slice][best(slice)]];
      const when = data.slices[slices[0]] + (slices.length > 1 ? ` to ${data.slices[slices.at(-1)]}` : "");
      view.hits.set(topic, { slice, captions: [["word", word], ["when", when]] });
    } else if (home !== undefined) view.hits.set(topic, { captions: [["word", data.vocabulary[home]], ["when", "never a top word; used most here"]] });
    else if (topic.label.toLowerCase().includes(query)) view.hits.set(topic, {});
  }
  $("found").textContent = !query ? "" : view.hits.size
    ? `Found in ${some(view.hits.size, "topic")}. Dates say when it was a top word.` : "The model does not know this word.";
  drawFindings();
}

function describeSlice(t) {
  const { share, low, high } = view.topic;
  if (!data.documents[t]) return "no documents";
  return `${percent(share[t])} (${percent(low[t])} to ${percent(high[t])}) of ${some(data.documents[t], "document")}`;
}

function quotation({ passage, share }) {
  const facts = [data.slices[passage.slice], `${percent(share)} this topic`, `row ${passage.row}`, ...passage.facts.map((fact) => fact.join(": "))];
  return html("blockquote", {}, html("p", { dir: "auto" }, passage.text), html("p", { class: "note" }, facts.join(" · ")));
}

function drawTopic() {
  const { topic, slice } = view, width = $("share").clientWidth;
  const choose = (t) => openTopic(topic, t);
  $("topic-title").textContent = `Topic ${topic.id}: ${topic.label}`;
  $("topic-facts").textContent = `${percent(topic.overall * 1e4)} of the average document · ${topic.trend} · coherence ${topic.coherence.toFixed(2)}`;
  $("share").replaceChildren(shareChart(topic, data.splits[$("split").value], width, slice, (t) => `${data.slices[t]}: ${describeSlice(t)}`, choose));
  $("words").replaceChildren(wordsChart(topic, view.sought, width, slice, choose));
  $("slice").value = slice;
  $("slice-facts").textContent = slice < 0 ? "" : describeSlice(slice);
  const lists = slice < 0 ? [["Top words", topic.words]]
    : [["Top words", topic.top.probability[slice]], ["Distinctive", topic.top.distinctiveness[slice]]];
  $("slice-words").replaceChildren(...(spell(lists[0][1])
    ? lists.map(([title, words]) => html("p", {}, html("span", { class: "note" }, `${title}: `), spell(words)))
    : [html("p", { class: "note" }, "The topic is absent from this slice.")]));
  const typical = topic.typical.map((id, i) => ({ passage: data.passages[id], share: topic.typicalShares[i] }))
    .filter(({ passage }) => slice < 0 || passage.slice === slice).sort((a, b) => b.share - a.share).slice(0, 3);
  $("documents").replaceChildren(...(typical.length ? typical.map(quotation) : [html("p", { class: "note" }, "None.")]));
  drawChanges($("topic-changes"), topic.changes, false);
}

function openTopic(topic, slice) {
  Object.assign(view, { topic, slice });
  if (!$("topic").open) $("topic").showModal();
  drawTopic();
}

const step = (by) => openTopic(view.topics.at((view.topics.indexOf(view.topic) + by) % view.topics.length), view.slice);

$("facts").textContent = [
  some(data.documents.reduce((sum, count) => sum + count), "document"), some(data.slices.length, "slice"),
  some(data.topics.length, "topic") + (data.hidden ? ` (and ${data.hidden} hidden)` : ""), some(data.changes.length, "change"),
  data.hasExcerpts ? "This file contains excerpts of the documents." : "This file contains no excerpts of the documents.",
].join(" · ");
$("slice").append(html("option", { value: -1 }, "All slices"), ...data.slices.map((label, t) => html("option", { value: t }, label)));
$("split").append(...data.splits.map((split, i) => html("option", { value: i }, `by ${split.column}`)));
$("split").parentNode.hidden = !data.splits.length;

$("search").oninput = search;
$("order").onchange = $("scale").onchange = drawFindings;
$("all-changes").onclick = () => { view.allChanges = !view.allChanges; drawFindings(); };
$("slice").onchange = () => openTopic(view.topic, Number($("slice").value));
$("split").onchange = drawTopic;
$("previous").onclick = () => step(-1);
$("next").onclick = () => step(1);
$("close").onclick = () => $("topic").close();
$("topic").onclick = (event) => {
  const box = $("topic").getBoundingClientRect();
  const outside = event.clientX < box.left || event.clientX > box.right || event.clientY < box.top || event.clientY > box.bottom;
  if (event.target === $("topic") && outside) $("topic").close();
};
$("save-grid").onclick = () => saveFigure($("grid"), "topics");
$("save-share").onclick = () => saveFigure($("share"), `topic-${view.topic.id}-share`);
$("save-words").onclick = () => saveFigure($("words"), `topic-${view.topic.id}-words`);
window.onresize = () => { drawFindings(); if ($("topic").open) drawTopic(); };
drawFindings();
