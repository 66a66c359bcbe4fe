// Named lists of works and uploaded pictures, with notes.
"use strict";

const SAVED_AFTER_MILLISECONDS = 500;
let lastShortlist;
let savingShortlists = Promise.resolve();

// In the order asked for, so that an older note never overwrites a newer one.
function changeShortlists(path, body) {
  const send = async () =>
    render(({ shortlists: server.shortlists } = await call(joined(["shortlists", path], "/"), body)));
  return (savingShortlists = savingShortlists.then(send, send));
}

function shortlistButton(id, className) {
  const names = server.shortlists.map(({ name }) => name);
  const fields = () => [
    choiceBox("name", "Shortlist, old or new", names, {
      required: true,
      initial: names.includes(lastShortlist) ? lastShortlist : (names[0] ?? "Shortlist"),
    }),
    field("Note", html("input", { name: "note", autocomplete: "off" })),
  ];
  const add = async (values) => {
    lastShortlist = values.get("name").trim();
    await changeShortlists("add", { name: lastShortlist, item: id, note: values.get("note") || undefined });
    return { text: `Added to ${lastShortlist}, under Send.` };
  };
  return formButton(`shortlist ${id}`, "Add to a shortlist…", fields, "Add", add, className);
}

// A note is saved when the typing pauses, and when it is left.
function noteBox(label, initial, path, body) {
  const save = ({ target }) => {
    clearTimeout(target.timer);
    changeShortlists(path, { ...body, note: target.value }).catch((error) =>
      say({ text: `The note is not saved. ${error.message}`, failed: true }),
    );
  };
  const oninput = (event) => {
    clearTimeout(event.target.timer);
    event.target.timer = setTimeout(save, SAVED_AFTER_MILLISECONDS, event);
  };
  return html("textarea", { "aria-label": label, placeholder: label, rows: 3, initial, oninput, onchange: save });
}

function shortlistItem(name, { id, note: text, caption, upload: isUpload, missing }) {
  const work = workWith(id);
  if (isUpload) uploadNames.set(id, caption);
  const remove = async () => {
    await changeShortlists("remove", { name, item: id });
    const restore = () => perform(() => changeShortlists("add", { name, item: id, note: text }));
    return { text: `Removed from ${name}.`, undo: work === undefined ? undefined : restore };
  };
  const mount = html("span", { class: "mount" }, !missing && picture(pictureUrl(id)));
  const unlisted = html(
    missing ? "div" : "a",
    { class: "thumbnail", href: !missing && askAbout(id) },
    mount,
    html("span", { class: "caption" }, caption),
  );
  return html(
    "article",
    { key: id, class: "card" },
    work === undefined ? unlisted : thumbnail(work),
    html(
      "div",
      {},
      missing && warning("This work is not in the collection now."),
      noteBox("A note on this work", text, "add", { name, item: id }),
      actions(
        work === undefined
          ? formButton(`remove ${id}`, "Remove…", () => note("This cannot be undone."), "Remove", remove)
          : button("Remove", () => perform(remove), { class: "quiet" }),
      ),
    ),
  );
}

function shortlistPart({ name, note: text, items }) {
  const rename = async (values) => {
    await changeShortlists("", { name, rename: values.get("name") });
    go(here({ list: values.get("name").trim() }), { replace: true });
  };
  const file = (label, format) => download(label, "shortlists/export", { name, format });
  return html(
    "div",
    { key: name, class: "shortlist" },
    noteBox("A note on this shortlist", text, "", { name }),
    actions(
      items.length && [file("Save as one page", "html"), file("As Excel", "xlsx"), file("As CSV", "csv")],
      formButton(
        "rename",
        "Rename…",
        () => field("Name", html("input", { name: "name", required: true, initial: name })),
        "Rename",
        rename,
      ),
      formButton(
        "delete",
        "Delete…",
        () => note("Its notes and your own pictures go with it, for good."),
        "Delete",
        () => changeShortlists("delete", { name }),
      ),
    ),
    !items.length && note("It is empty. Open a work, and choose “Add to a shortlist”."),
    paged(`shortlist ${name}`, "cards", items, (item) => shortlistItem(name, item)),
  );
}

function shortlistsPart() {
  const lists = server.shortlists;
  const shown = lists.find(({ name }) => name === param("list")) ?? lists[0];
  const create = async (values) => {
    lastShortlist = values.get("name").trim();
    await changeShortlists("", { name: lastShortlist });
    go(here({ list: lastShortlist }));
  };
  return [
    html("h2", {}, "Shortlists"),
    note("Works and your own pictures, with notes, to send as a spreadsheet or as one page that opens anywhere."),
    lists.length &&
      tabs(
        lists.map((each) => [
          here({ list: each.name }),
          each === shown,
          each.name,
          html("small", {}, number(each.items.length)),
        ]),
      ),
    actions(
      formButton(
        "create",
        "New shortlist…",
        () => field("Name", html("input", { name: "name", required: true })),
        "Create",
        create,
      ),
    ),
    shown && shortlistPart(shown),
  ];
}
