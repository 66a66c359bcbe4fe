// A view describes its elements, and `patch` changes only what differs, so focus, scrolling and typing survive a redraw.
// A string always becomes a text node, so nothing in the data is ever read as markup.
"use strict";

const html = (tag, attributes = {}, ...children) => ({ tag, attributes, children });
const svg = (tag, attributes = {}, ...children) => ({ tag, attributes, children, space: "http://www.w3.org/2000/svg" });

const drawnChildren = new WeakMap();
const drawnAttributes = new WeakMap();

// A child is known by its `key`, or else by its place. A false, empty or zero child is nothing, but holds its place.
function keyed(children, path = "", found = new Map()) {
  children.forEach((child, place) => {
    if (Array.isArray(child)) keyed(child, `${path}${place}/`, found);
    else if (child) found.set(`${path}${child.attributes?.key ?? place}<${child.tag}`, child);
  });
  return found;
}

function patch(parent, children) {
  const [wanted, nodes] = [keyed(children), drawnChildren.get(parent) ?? new Map()];
  drawnChildren.set(parent, nodes);
  for (const [key, node] of nodes) if (!wanted.has(key) && nodes.delete(key)) node.remove();
  let previous;
  for (const [key, child] of wanted) {
    const node = nodes.get(key) ?? createNode(child);
    nodes.set(key, node);
    if (child.tag) {
      patch(node, child.children);
      patchAttributes(node, child.attributes);
    } else if (node.data !== `${child}`) node.data = child;
    const next = previous ? previous.nextSibling : parent.firstChild;
    if (next !== node) parent.insertBefore(node, next);
    previous = node;
  }
}

// `mounted(element)` is called once the element is in the page. `initial` is a field's value until the user edits it.
function createNode({ tag, space, attributes }) {
  if (!tag) return document.createTextNode("");
  const element = space ? document.createElementNS(space, tag) : document.createElement(tag);
  if (attributes.initial) element.value = attributes.initial;
  if (attributes.mounted) queueMicrotask(() => attributes.mounted(element));
  return element;
}

function patchAttributes(element, attributes) {
  const before = drawnAttributes.get(element) ?? {};
  drawnAttributes.set(element, attributes);
  for (const name of Object.keys({ ...before, ...attributes })) {
    const value = attributes[name];
    if (name === "checked") element.checked = Boolean(value);
    else if (name === "value" && element.localName === "select") element.value = value;
    else if (value === before[name] || ["key", "mounted", "initial"].includes(name)) continue;
    else if (name.startsWith("on")) element[name] = value || null;
    else if (name === "value" && element.value !== `${value}`) element.value = value ?? "";
    else if (value === undefined || value === null || value === false) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? "" : value);
  }
}
