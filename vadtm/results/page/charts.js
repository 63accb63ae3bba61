"use strict";
// SVG charts. They are styled by attributes alone, so that a saved one looks the same anywhere.
// Users' text enters the page only as text nodes.

const data = JSON.parse(document.getElementById("data").textContent);
const INK = "#1c2530", GREY = "#5b6673", RULE = "#dfe3e8", BLUE = "#0b62a4", ORANGE = "#b44c00";
const COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"];
const DASHES = ["none", "7 3", "2 3", "8 3 2 3", "12 4", "4 2"];
const FONT = 'Helvetica, Arial, "PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC", sans-serif';
const MARKS = {
  birth: "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0z",
  end: "M-3-5L0-2L3-5L5-3L2 0L5 3L3 5L0 2L-3 5L-5 3L-2 0L-5-3z",
  rise: "M0-5L5 4H-5z",
  fall: "M0 5L5-4H-5z",
  break: "M0-5.5L5 0L0 5.5L-5 0z",
};
const allSlices = data.slices.map((_, t) => t);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat(2).filter(Boolean));
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const shape = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const text = (x, y, content, more = {}) => shape("text", { x, y, fill: GREY, ...more }, content);
const figure = (width, height, label, ...children) => shape("svg", {
  width, height, viewBox: `0 0 ${width} ${height}`, "font-family": FONT, "font-size": 11,
  role: "group", "aria-label": label,
}, ...children);

const percent = (parts) => `${(parts / 100).toFixed(1)}%`;
const direction = (change) => change.kind !== "jump" ? change.kind : change.size > 0 ? "rise" : "fall";

const ruler = document.createElement("canvas").getContext("2d");
function measure(content, font = "11px") {
  ruler.font = `${font} ${FONT}`;
  return ruler.measureText(content).width;
}
function shorten(content, width, font) {
  if (measure(content, font) <= width) return content;
  const letters = [...content].slice(0, 120);
  while (letters.length && measure(`${letters.join("")}…`, font) > width) letters.pop();
  return `${letters.join("")}…`;
}
function shortenList(content, width) {
  const items = content.split(", ");
  while (items.length > 1 && measure(items.join(", ")) > width) items.pop();
  return shorten(items.join(", "), width);
}

// The top of an axis: a round number above the line, and above the band unless a thin slice's is huge.
function ceiling(curves) {
  const most = (key) => Math.max(1, ...curves.map((curve) => Math.max(...curve[key])));
  const value = Math.min(most("high"), 1.5 * most("share"));
  const unit = 10 ** Math.floor(Math.log10(value));
  return Math.min(10000, unit * [1, 1.5, 2, 3, 4, 5, 6, 8, 10].find((n) => n * unit >= value));
}

// Slices stand evenly apart: on a true axis, one long thin slice would squeeze all the others.
const timeScale = (left, right) => (t) => left + (right - left) * (allSlices.length > 1 ? t / allSlices.at(-1) : 0.5);

function timeAxis(x, y, width) {
  const labels = [];
  let edge = width + 12;
  for (const t of [...allSlices].reverse()) {
    const half = measure(data.slices[t]) / 2, centre = Math.max(half, Math.min(x(t), width - half));
    if (centre + half + 12 > edge) continue;
    labels.push(shape("path", { d: `M${x(t)} ${y}v4`, stroke: GREY }),
      text(centre, y + 16, data.slices[t], { "text-anchor": "middle" }));
    edge = centre - half;
  }
  return labels;
}

function curve(values, documents, x, y, colour = BLUE, dash = "none", opacity = 0.18) {
  const runs = [[]];  // a slice with no documents breaks the line
  for (const t of allSlices) documents[t] ? runs.at(-1).push(t) : runs.push([]);
  return runs.filter((run) => run.length).flatMap((run) => {
    const places = run.length > 1 ? run.map((t) => [t, 0]) : [[run[0], -3], [run[0], 3]];
    const points = (key) => places.map(([t, dx]) => `${(x(t) + dx).toFixed(1)},${y(values[key][t]).toFixed(1)}`);
    return [
      shape("polygon", { points: [...points("high"), ...points("low").reverse()].join(" "), fill: colour, opacity }),
      shape("polyline", { points: points("share").join(" "), fill: "none", stroke: colour,
        "stroke-width": allSlices.length > 100 ? 1 : 1.7, "stroke-linejoin": "round", "stroke-dasharray": dash }),
    ];
  });
}

// A break sits on the axis, so that it never covers a jump in the same slice.
const marks = (topic, changes, x, y) => changes.map((change) => shape("path", {
  d: MARKS[direction(change)], fill: ORANGE, stroke: "#fff", "stroke-width": 0.8,
  transform: `translate(${x(change.cut)} ${y(change.kind === "break" ? 0 : topic.share[change.cut])})`,
}));

const shareScale = (top, upper, lower) => (parts) => lower - (lower - upper) * Math.min(parts / top, 1);

function sparkline(topic, change) {
  const x = timeScale(6, 106), y = shareScale(ceiling([topic]), 5, 47);
  return figure(112, 54, "Share through time", shape("path", { d: "M6 47H106", stroke: RULE }),
    curve(topic, data.documents, x, y), marks(topic, [change], x, y));
}

function smallMultiples(topics, width, sameScale, captions, onOpen) {
  const across = Math.max(1, Math.min(Math.floor(width / 236), Math.max(data.topics.length, 3)));
  const w = Math.floor(width / across), h = 166, commonTop = ceiling(data.topics);
  const panels = topics.map((topic, i) => {
    const top = sameScale ? commonTop : ceiling([topic]);
    const x = timeScale(10, w - 18), y = shareScale(top, 42, 102);
    const number = `${topic.id}`, indent = 15 + measure(number, "13px");
    return shape("g", {
      class: "panel", "data-topic": topic.id, transform: `translate(${i % across * w} ${Math.floor(i / across) * h})`,
      tabindex: 0, role: "button", "aria-label": `Topic ${topic.id}: ${topic.label}`,
      onclick: () => onOpen(topic),
      onkeydown: (event) => { if (event.key === "Enter" || event.key === " ") { event.preventDefault(); onOpen(topic); } },
    },
    shape("title", {}, topic.label),
    shape("rect", { x: 1, y: 1, width: w - 4, height: h - 4, rx: 6, fill: "#fff" }),
    text(10, 20, number, { "font-size": 13 }),
    text(indent, 20, shorten(topic.label, w - indent - 14, "bold 13px"), { fill: INK, "font-size": 13, "font-weight": "bold" }),
    captions(topic).map(([title, content], line) => [
      text(10, 133 + 14 * line, title), text(42, 133 + 14 * line, shortenList(content, w - 56), { fill: INK }),
    ]),
    shape("path", { d: `M10 42H${w - 18}`, stroke: RULE, "stroke-dasharray": "2 2" }),
    shape("path", { d: `M10 102H${w - 18}`, stroke: RULE }),
    text(10, 38, `${top / 100}%`, { "font-size": 10 }),
    text(w - 18, 38, topic.trend === "no trend" ? "" : topic.trend, { "font-size": 10, "text-anchor": "end", "font-style": "italic" }),
    curve(topic, data.documents, x, y), marks(topic, topic.changes, x, y),
    text(10, 116, shorten(data.slices[0], w / 2 - 16, "10px"), { "font-size": 10 }),
    text(w - 18, 116, shorten(data.slices.at(-1), w / 2 - 16, "10px"), { "font-size": 10, "text-anchor": "end" }));
  });
  return figure(width, Math.ceil(topics.length / across) * h, "Shares of all topics through time", panels);
}

const GUTTER = 116;  // for the words, and shared so that the two charts of a topic line up

// Columns that choose a slice when clicked. They are left out of a saved figure.
function sliceTargets(x, width, height, chosen, describe, onChoose) {
  const edge = (t) => t === 0 ? GUTTER : t === allSlices.length ? width : (x(t - 1) + x(t)) / 2;
  return allSlices.map((t) => shape("rect", {
    class: "screen-only", "data-slice": t, x: edge(t), y: 0.5, width: edge(t + 1) - edge(t) - 0.5, height,
    fill: "transparent", stroke: t === chosen ? ORANGE : "none", onclick: () => onChoose(t),
  }, shape("title", {}, describe(t))));
}

function shareChart(topic, split, width, chosen, describe, onChoose) {
  const groups = split ? split.groups.map((group) => ({ ...group, ...group.curves[topic.id] })) : [{ ...topic, documents: data.documents }];
  const shown = (group, key) => group[key].map((parts, t) => group.documents[t] ? parts : 0);
  const top = ceiling(groups.map((group) => ({ share: shown(group, "share"), high: shown(group, "high") })));
  const margin = (width - GUTTER) / allSlices.length / 2;
  const x = timeScale(GUTTER + margin, width - margin), y = shareScale(top, 10, 170);
  const legend = split && groups.map((group, i) => [
    shape("path", { d: `M0 ${14 + 26 * i}h30`, stroke: COLOURS[i], "stroke-width": 2, "stroke-dasharray": DASHES[i] }),
    text(0, 28 + 26 * i, shorten(group.name, GUTTER - 40), { fill: INK }),
  ]);
  const note = split?.values > groups.length && text(GUTTER, 204, `The ${groups.length} commonest of ${split.values} values`);
  return figure(width, note ? 210 : 194, `Share of topic ${topic.id}`,
    [0, top / 2, top].map((parts) => [
      shape("path", { d: `M${GUTTER} ${y(parts)}H${width}`, stroke: RULE }),
      text(GUTTER - 6, y(parts) + 4, `${parts / 100}%`, { "text-anchor": "end" }),
    ]),
    groups.map((group, i) => split ? curve(group, group.documents, x, y, COLOURS[i], DASHES[i], 0.1) : curve(group, group.documents, x, y)),
    split ? legend : marks(topic, topic.changes, x, y), note,
    timeAxis(x, 170, width), sliceTargets(x, width, 170, chosen, describe, onChoose));
}

function wordsChart(topic, sought, width, chosen, onChoose) {
  const centre = (path) => path.reduce((sum, p, t) => sum + p * t, 0) / (path.reduce((sum, p) => sum + p) || 1);
  const rows = topic.leading.map((word, i) => ({ word, path: topic.paths[i] }))
    .filter((row, i) => i < 26 || sought.has(row.word)).sort((a, b) => centre(a.path) - centre(b.path));
  const w = (width - GUTTER) / allSlices.length, h = 17, x = (t) => GUTTER + (t + 0.5) * w;
  const peaks = rows.map((row) => Math.max(...row.path)).sort((a, b) => b - a);
  const top = peaks[Math.min(2, peaks.length - 1)] || 1, height = rows.length * h, gap = w > 6 ? 1 : 0;
  const cell = (left, y, wide, high, parts) => shape("rect", {
    x: left.toFixed(1), y, width: wide.toFixed(1), height: high, fill: "#08488a", opacity: (0.03 + 0.97 * Math.min(parts / top, 1) ** 0.8).toFixed(2),
  });
  return figure(width, height + 46, `Words of topic ${topic.id} through time`,
    rows.map(({ word, path }, i) => [
      text(GUTTER - 6, i * h + 12.5, shorten(data.vocabulary[word], GUTTER - 8, "bold 12px"), {
        "text-anchor": "end", "font-size": 12, fill: sought.has(word) ? ORANGE : INK, "font-weight": sought.has(word) ? "bold" : "normal",
      }),
      ...path.map((parts, t) => parts > 0 && cell(GUTTER + t * w, i * h + 1, w - gap, h - 1, parts)),
    ]),
    timeAxis(x, height + 1, width),
    text(width - 166, height + 40, "0%", { "text-anchor": "end" }),
    [1, 2, 3, 4, 5].map((n) => cell(width - 176 + 16 * n, height + 31, 15, 10, top * n / 5)),
    text(width - 76, height + 40, `${percent(top)} or more`),
    sliceTargets(x, width, height, chosen, (t) => data.slices[t], onChoose));
}

function saveFigure(container, name) {
  const copy = container.querySelector("svg").cloneNode(true);
  copy.querySelectorAll(".screen-only").forEach((node) => node.remove());
  copy.prepend(shape("rect", { width: "100%", height: "100%", fill: "#fff" }));
  const file = new Blob([new XMLSerializer().serializeToString(copy)], { type: "image/svg+xml" });
  html("a", { href: URL.createObjectURL(file), download: `${name}.svg` }).click();
}
