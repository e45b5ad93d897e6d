// The portal's page. It frames Picas, listens to the frame, and calls the API from its own origin.

const POLL_MS = 1_000;

/** @type {(selector: string) => any} */
const find = (selector) => document.querySelector(selector);
/** @param {string} url */
const getJson = async (url) => (await fetch(url)).json();
/** @param {string} text */
const item = (text) => Object.assign(document.createElement("li"), { textContent: text });

const { picas, jwt } = await getJson("/session");
/** @type {HTMLIFrameElement} */
const frame = find("iframe");
const look = () => ({ lang: find("#lang").value, theme: find("#theme").value });
/** @param {object} settings */
const tellFrame = (settings) =>
  frame.contentWindow?.postMessage({ type: "set", ...settings }, picas);

// The page comes from the address, so it must be checked. Otherwise the token could be sent to another site.
const page = new URLSearchParams(location.search).get("page") ?? "";
frame.src = `${picas}${/^\/[\w/-]*$/.test(page) ? page : "/"}#${new URLSearchParams({ jwt, ...look() })}`;
for (const id of ["#lang", "#theme"]) find(id).onchange = () => tellFrame(look());

let current = "none";
addEventListener("message", async ({ origin, data }) => {
  if (origin !== picas || data.source !== "picas") return;
  find("#events").append(
    item([data.type, data.player?.name, data.result?.reason].filter(Boolean).join(" ")),
  );
  if (data.type === "match_started") current = data.match;
  if (data.type === "token_needed") tellFrame({ jwt: (await getJson("/session")).jwt });
});

/** @param {object} order */
async function askPortal(order) {
  const answer = await (
    await fetch("/matches", { method: "POST", body: JSON.stringify(order) })
  ).json();
  find("output").textContent = answer.detail ?? "";
}
find("#cancel").onclick = () => askPortal({ cancel: current });
find("form").onsubmit = (/** @type {Event} */ event) => {
  event.preventDefault();
  askPortal({ rival: find("#rival").value });
};

/** @param {{ type: string, data: { tag?: string, subjects: string[], result: { reason: string } } }} webhook */
const describe = ({ type, data }) =>
  [type, data.subjects.join(" v "), data.result.reason, data.tag].filter(Boolean).join(", ");

async function refresh() {
  find("#results").replaceChildren(...(await getJson("/results")).map(describe).map(item));
  find("#online").textContent = `Online: ${(await getJson(`${picas}/api/v1/lobby`)).online}`;
}
// A failed poll is made up for by the next.
setInterval(() => refresh().catch(() => {}), POLL_MS);
