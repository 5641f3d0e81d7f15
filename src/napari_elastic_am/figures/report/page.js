"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const rows = data.rows.map((row, index) => ({ ...row, rank: index + 1, flagged: row.score >= data.limit }));
const flagged = rows.filter(row => row.flagged);
const columns = [
  { title: "Rank", of: row => row.rank },
  { title: "Specimen", of: row => row.name },
  { title: "Score", of: row => row.score, falling: true },
  { title: "Reason", of: row => row.reason || null },
  { title: "Where", of: row => row.detail || null },
  ...data.measures.map((title, index) => ({ title, of: row => row.values[index] })),
];
const PAGE = { Gallery: 60, Table: 300 };
const BINS = 30;
const collator = new Intl.Collator(undefined, { numeric: true });
const $ = id => document.getElementById(id);
let falling = false;
let chosen = [];

function make(tag, attributes = {}, ...children) {
  const isSvg = ["svg", "path", "image", "rect", "text", "title"].includes(tag);
  const element = isSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

const rounded = value => String(Number(value.toPrecision(3)));

function overlay({ size: [width, height], jpeg, lines }) {
  const svg = make("svg", { viewBox: `0 0 ${width} ${height}` });
  if (jpeg) svg.append(make("image", { width, height, href: `data:image/jpeg;base64,${jpeg}` }));
  for (const [name, stroke] of Object.entries(data.colours)) {
    for (const line of lines[name] ?? []) {
      const isDot = line.length === 2;
      svg.append(make("path", { d: `M${line}${isDot ? "h0" : ""}`, stroke, class: isDot ? `${name} dots` : name }));
    }
  }
  return svg;
}

function card(row) {
  return make("figure", { class: row.flagged ? "card flagged" : "card" },
    row.picture ? overlay(row.picture) : make("div", { class: "bare" }, "Only the worst have pictures"),
    make("figcaption", {},
      make("b", {}, `${row.rank}. ${row.name}`),
      make("span", { class: "why" }, `${row.score.toFixed(2)} ${row.reason}`),
      make("small", {}, row.detail)));
}

function tableRow(row) {
  return make("tr", { class: row.flagged ? "flagged" : "" },
    ...columns.map(({ title, of }) => make("td", title === "Reason" ? { class: "why" } : {}, String(of(row) ?? ""))));
}

function enlarging(element, row) {
  element.tabIndex = 0;
  element.onclick = () => {
    $("close-up").replaceChildren(card(row));
    $("close-up").showModal();
  };
  element.onkeydown = event => event.key === "Enter" && element.click();
  return element;
}

function histogram(title, of, logarithmic = false) {
  const known = rows.filter(row => of(row) !== null);
  const place = logarithmic ? value => Math.log(Math.max(value, 0.05)) : value => value;
  const sorted = Float64Array.from(known, of).sort();
  const [least, most] = [sorted[0], sorted.at(-1)];
  if (!(place(most) > place(least))) return "";
  const share = value => (place(value) - place(least)) / (place(most) - place(least));
  const bins = Array.from({ length: BINS }, () => [0, 0]);
  for (const row of known) bins[Math.min(Math.floor(BINS * share(of(row))), BINS - 1)][+row.flagged]++;
  const tallest = Math.max(...bins.map(([sound, bad]) => sound + bad));
  const svg = make("svg", { viewBox: "0 0 300 130", role: "img", "aria-label": title });
  bins.forEach((counts, bin) => {
    let y = 112;
    for (const kind of [1, 0].filter(kind => counts[kind])) {
      const height = Math.max(108 * counts[kind] / tallest, 2);
      y -= height;
      svg.append(make("rect", { x: 10 * bin, y, width: 9, height, class: kind ? "flagged" : "" },
        make("title", {}, `${counts[kind]}${kind ? " flagged" : ""}`)));
    }
  });
  const middle = logarithmic ? data.limit : (least + most) / 2;
  const ticks = [[least, "start"], [most, "end"]];
  if (Math.abs(share(middle) - 0.5) < 0.35) ticks.push([middle, "middle"]);
  for (const [value, anchor] of ticks) {
    svg.append(make("text", { x: 300 * share(value), y: 126, "text-anchor": anchor }, rounded(value)));
  }
  return make("figure", {}, make("b", {}, title), svg);
}

function showMore() {
  const isGallery = $("view").value === "Gallery";
  const parent = isGallery ? $("gallery") : $("table").tBodies[0];
  const next = chosen.slice(parent.children.length, parent.children.length + PAGE[$("view").value]);
  parent.append(...next.map(row => enlarging((isGallery ? card : tableRow)(row), row)));
  $("more").hidden = parent.children.length === chosen.length;
}

function refresh() {
  const text = $("search").value.trim().toLowerCase();
  const filter = $("filter").value;
  const { of } = columns[$("sort").selectedIndex];
  const passes = row => filter === "all" || (filter === "flagged" ? row.flagged : row.reason === filter);
  chosen = rows.filter(row => passes(row) && row.name.toLowerCase().includes(text)).sort((one, other) => {
    const [a, b] = [of(one), of(other)];
    if (a === null || b === null) return (a === null) - (b === null);
    return (falling ? -1 : 1) * (typeof a === "string" ? collator.compare(a, b) : a - b);
  });
  [...$("table").tHead.rows[0].cells].forEach((cell, index) => {
    cell.ariaSort = index === $("sort").selectedIndex ? (falling ? "descending" : "ascending") : null;
  });
  $("count").value = `${chosen.length} of ${rows.length}`;
  $("gallery").hidden = $("view").value !== "Gallery";
  $("table").hidden = !$("gallery").hidden;
  $("gallery").replaceChildren();
  $("table").tBodies[0].replaceChildren();
  showMore();
}

function sortBy(index, isFalling = Boolean(columns[index].falling)) {
  $("sort").selectedIndex = index;
  falling = isFalling;
  refresh();
}

const counts = new Map();
for (const { reason } of flagged) counts.set(reason, (counts.get(reason) ?? 0) + 1);
const reasons = [...counts].sort((one, other) => other[1] - one[1]);
const reasonBar = ([reason, count]) => make("button", {
  class: "reason",
  style: `--share: ${100 * count / reasons[0][1]}%`,
  onclick: () => { $("filter").value = reason; refresh(); },
}, make("span", {}, reason), make("span", {}, String(count)));

document.title = $("title").textContent = data.title;
$("summary").textContent = `${flagged.length} of ${rows.length} flagged (${rounded(100 * flagged.length / rows.length)}%). `
  + `A score of ${data.limit} or more deserves a look.`;
$("notes").append(...data.notes.map(note => make("li", {}, note)));
$("distributions").append(
  reasons.length ? make("figure", {}, make("b", {}, "Reasons"), ...reasons.map(reasonBar)) : "",
  histogram("Score", row => row.score, true),
  ...columns.slice(5).map(({ title, of }) => histogram(title, of)));
$("filter").append(...["all", "flagged", ...reasons.map(([reason]) => reason)].map(name => new Option(name)));
$("sort").append(...columns.map(({ title }) => new Option(title)));
$("table").tHead.rows[0].append(...columns.map(({ title }, index) => make("th", {
  onclick: () => (index === $("sort").selectedIndex ? sortBy(index, !falling) : sortBy(index)),
}, title)));
$("layers").append(...Object.entries(data.colours).map(([name, colour]) => make("label", { style: `border-color: ${colour}` },
  make("input", { type: "checkbox", checked: "", onchange: () => document.body.classList.toggle(`no-${name}`) }), name)));
$("search").oninput = $("filter").onchange = $("view").onchange = refresh;
$("sort").onchange = () => sortBy($("sort").selectedIndex);
$("reverse").onclick = () => sortBy($("sort").selectedIndex, !falling);
$("more").onclick = showMore;
$("close-up").onclick = () => $("close-up").close();
refresh();
