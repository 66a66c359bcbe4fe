// Talking to `scmfa serve`, and keeping the page in step with it.
"use strict";

const POLL_MILLISECONDS = 1000;
const STOPPED = "scmfa has stopped. Start it again and open its new link. Everything that was shown as saved is kept.";
const server = { status: undefined, lost: undefined, decisions: undefined, shortlists: [] };
const requests = new Map();
let syncing = Promise.resolve();

// The answer of a route under /api/. A body is a file, or else is sent as JSON. An error's message is for the user.
async function call(path, body, method = body ? "POST" : "GET") {
  const sent =
    body instanceof Blob || !body
      ? { body }
      : { body: JSON.stringify(body), headers: { "content-type": "application/json" } };
  const response = await fetch(`/api/${path}`, { method, ...sent }).catch(() => Promise.reject(new Error(STOPPED)));
  const answer = await response.json().catch(() => undefined);
  if (response.ok && answer) return answer;
  throw new Error(answer?.error ?? "scmfa could not do that. Its window may say why.");
}

// What `load` gives for `key`, as { value, error, waiting }. A slot has one request at a time, and then the latest.
// Its last value stays meanwhile, as long as it is of the same `subject`.
function requested(slot, key, load, subject = "") {
  if (!requests.has(slot)) requests.set(slot, {});
  const state = requests.get(slot);
  const wanted = JSON.stringify([key, subject]);
  if (state.key !== wanted && !state.running) {
    state.running = true;
    const finish = (result) => render(Object.assign(state, { key: wanted, subject, running: false }, result));
    load().then(
      (value) => finish({ value, error: undefined }),
      (error) => finish({ value: undefined, error: error.message }),
    );
  }
  const waiting = state.key !== wanted;
  return { value: state.subject === subject ? state.value : undefined, error: !waiting && state.error, waiting };
}

async function fetchChanges() {
  const before = [JSON.stringify([server.status, server.lost]), data];
  try {
    const status = await call("status");
    if (status.version !== data?.version) {
      [data, server.decisions, { shortlists: server.shortlists }] = await Promise.all(
        ["data", "corrections", "shortlists"].map((path) => call(path)),
      );
    }
    if (server.lost) requests.clear();
    Object.assign(server, { status, lost: undefined });
    if (!views.has(address().view))
      go(link(status.trained.length || data.analysed ? "explore" : "start"), { replace: true });
  } catch (error) {
    server.lost = error.message;
  }
  if (before[0] !== JSON.stringify([server.status, server.lost]) || before[1] !== data) render();
}

// One at a time, so that an old answer never arrives after a newer one.
const sync = () => (syncing = syncing.then(fetchChanges));

async function connect() {
  history.replaceState(null, "", location.pathname + location.hash); // the token is in a cookie by now
  for (;;) {
    await sync();
    await new Promise((resume) => setTimeout(resume, POLL_MILLISECONDS));
  }
}

// Do something that the user asked for. `task` may return what to say of it, and a failure is said too.
async function perform(task) {
  try {
    say(await task());
  } catch (error) {
    say({ text: error.message, failed: true });
  }
  sync();
}
