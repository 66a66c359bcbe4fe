// The collection. A work is its place in the lists of `data`, and has an id that addresses and the server know it by.
"use strict";

const LIVE = REPORT === null;
let data = REPORT;

// `compute`, run again only when the data or its arguments have changed.
function memo(compute) {
  let [inputs, result] = [[]];
  return (...given) => {
    const now = [data, ...given];
    if (now.some((value, place) => value !== inputs[place])) [inputs, result] = [now, compute(...given)];
    return result;
  };
}

const allWorks = memo(() => data.files.map((_, work) => work));
const idOf = (work) => (data.ids ?? data.files)[work];
const worksById = memo(() => new Map(allWorks().map((work) => [idOf(work), work])));
const workWith = (id) => worksById().get(id);

const columnNamed = (name) => data.columns.find((column) => column.name === name);
const labelOf = (column, work) => column?.names[column.codes[work]];
const columnTitle = (name) => (name === "artist" ? "Painter" : capital(columnNamed(name)?.header ?? name));
const answersOf = (task) => data.answers?.find((answers) => answers.task === task);

// A column's labels in alphabetical order, each with its works.
const groupings = memo(() => new Map());
function worksByLabel(column) {
  if (!groupings().has(column)) {
    const works = column.names.map(() => []);
    column.codes.forEach((code, work) => works[code]?.push(work));
    const labels = column.names.map((name, code) => [name, works[code]]);
    groupings().set(column, new Map(labels.sort(([a], [b]) => alphabetical(a, b))));
  }
  return groupings().get(column);
}

const fileName = (work) => data.files[work].split("/").pop();
// Folders that are not known to be painters still say more of a work than its file name.
const makerOf = (work) => data.painters[work] ?? labelOf(columnNamed("label"), work);

// What stands under a picture: its title, painter, date and accession number, with the file's name for want of those.
function captionOf(work) {
  const [title, accession] = [data.titles[work], data.accessions[work]];
  return [title, joined([makerOf(work), data.dates[work]]), accession ?? (!title && fileName(work))].filter(Boolean);
}

// The app's ids may also be of uploaded pictures. A report has one size of each picture.
function pictureUrl(id, options = { size: 400 }) {
  if (LIVE) return `/api/images/${encodeURIComponent(id)}?${new URLSearchParams(options)}`;
  const work = workWith(id);
  return `works/${Math.floor(work / 1000)}/${work}.jpg`;
}
