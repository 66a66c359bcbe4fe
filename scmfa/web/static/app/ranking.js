// The searches that the server ranks: by words, by a picture or a detail of one, and by liked and disliked works.
"use strict";

const RANKED_WORKS = 120;

const rankedTile = (work) => {
  const add = (name, label) =>
    quiet(label, refiltered({ [name]: [...new Set([...params(name), idOf(work)])] }), {
      "aria-label": `${label} ${captionOf(work).join(", ")}`,
    });
  return withActions(work, add("like", "More like"), add("dislike", "Less like"));
};

// The works of a search's results, as { works, error, waiting }.
function searched(slot, key, body, subject) {
  const { value, error, waiting } = requested(
    slot,
    [key, data.version, server.status.words],
    () => call("search", body()),
    subject,
  );
  return {
    works: (value?.results ?? []).map(({ id }) => workWith(id)).filter((work) => work !== undefined),
    error,
    waiting,
  };
}

// Undefined unless the address asks for such a search. `among` are the works that pass the filters.
function rankedWorks(among) {
  const query = {
    text: param("words"),
    like: params("like"),
    dislike: params("dislike"),
    region: params("like").length ? sharesIn(param("region"), 4) : undefined,
  };
  if (!query.text && !query.like.length) return undefined;
  if (!among.length) return { works: [], status: "No work passes the filters" };
  const body = () => ({
    ...query,
    among: among.length < data.files.length ? among.map(idOf) : null,
    top: RANKED_WORKS,
  });
  const found = searched("search", [query, activeFilters()], body);
  return {
    ...found,
    status: found.waiting
      ? "Searching…"
      : found.error
        ? ""
        : `The closest ${number(found.works.length)} of ${counted(among.length, "work")}`,
  };
}

function rankingControls() {
  const label = "Describe a picture, such as a storm at sea";
  const words = html(
    "form",
    {
      class: "words",
      role: "search",
      onsubmit: submitted((values) => go(refiltered({ words: values.get("words").trim() }))),
    },
    html("input", {
      type: "search",
      name: "words",
      placeholder: label,
      "aria-label": label,
      value: param("words") ?? "",
    }),
    html("button", { class: "button" }, "Find"),
  );
  const prepare = () => call("words", {}).then(() => undefined);
  const about = () =>
    note(
      "This looks at every picture with a network that knows words. If that is not on this computer yet, it is a large download, once.",
    );
  return [
    server.status.words
      ? words
      : data.analysed &&
        html(
          "div",
          { class: "offer" },
          formButton("words", "Search by words…", about, "Prepare it", prepare, "button"),
        ),
    data.analysed && uploadButton("Search by a picture", (id) => refiltered({ like: id, region: undefined })),
  ];
}

function rankingChips() {
  const pictured = (name, words) => (id, place) => {
    const isFirst = name === "like" && place === 0;
    const region = isFirst && sharesIn(param("region"), 4);
    const without = { [name]: toggled(params(name), id), ...(isFirst && { region: undefined }) };
    const small = picture(pictureUrl(id, region ? { size: 200, region } : { size: 200 }));
    const detail =
      isFirst && quiet(region ? "Change the detail" : "Choose a detail", link("detail", {}, address().params));
    return [
      chip(`${region ? "A detail of" : words} ${pictureName(id)}`, without, small),
      detail && html("li", {}, detail),
    ];
  };
  return [
    param("words") && chip(`“${param("words")}”`, { words: undefined }),
    params("like").map(pictured("like", "Like")),
    params("dislike").map(pictured("dislike", "Not like")),
  ];
}

// The address holds the whole search, and the detail is of its first liked picture.
function drawDetail() {
  const region = sharesIn(param("region"), 4) ?? [0.25, 0.25, 0.75, 0.75];
  const keep = (corners) => {
    const [xs, ys] = [0, 1].map((axis) => corners.map((corner) => corner[axis]));
    adjust(
      "region",
      here({ region: sharesText([Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)]) }),
    );
  };
  const search = (label, text, className) =>
    html("a", { class: className, href: link("explore", { region: text }, address().params) }, label);
  return html(
    "div",
    { class: "lead" },
    html("h2", {}, "Search by a detail"),
    note("Drag the corners round a hand, a tree or a patch of sky."),
    param("like") && cornerEditor(param("like"), boxCorners(region), keep, true),
    actions(
      search("Search by this detail", sharesText(region), "button primary"),
      search("Use the whole picture", undefined, "quiet"),
    ),
  );
}

addView("detail", { title: "Search by a detail", under: "explore", draw: drawDetail });
