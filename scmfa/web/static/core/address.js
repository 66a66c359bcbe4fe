// The address after the # holds the view and all its choices, so Back, Forward, reload and a bookmark restore them.
"use strict";

const parsedAddress = memo((hash) => {
  const [, view, query] = hash.match(/^#?([^?]*)\??(.*)$/s);
  return { view, params: new URLSearchParams(query) };
});
const address = () => parsedAddress(location.hash);
const param = (name) => address().params.get(name) || undefined;
const params = (name) => address().params.getAll(name);

// The address of a view. A choice is a text, a list of them, or undefined to leave it out.
function link(view, choices = {}, kept = "") {
  const query = new URLSearchParams(kept);
  for (const [name, value] of Object.entries(choices)) {
    query.delete(name);
    for (const each of [value ?? []].flat()) if (each !== "") query.append(name, each);
  }
  query.sort();
  return joined([`#${view}`, `${query}`], "?");
}

// The present address, with some of its choices changed.
const here = (choices) => link(address().view, choices, address().params);

function go(target, { replace = false } = {}) {
  if (target !== location.hash) history[replace ? "replaceState" : "pushState"](null, "", target);
  render();
}

// For typing and sliding: a run of changes to one choice is one step for Back.
let adjusted = {};
function adjust(name, target) {
  go(target, { replace: adjusted.name === name && adjusted.hash === location.hash });
  adjusted = { name, hash: location.hash };
}

const toggled = (values, value) =>
  values.includes(value) ? values.filter((each) => each !== value) : [...values, value];
