// The service worker. It serves one release's page at once, with or without a network, and keeps that
// release's files. The server puts the definition of `RELEASE` before this text.
//
// A new worker takes over at once. Each release's files have their own addresses, so an open page goes
// on with its own release until `app/updates.js` loads it again, between matches.

/* global RELEASE */

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));
const CACHE_PREFIX = `picas ${worker.registration.scope} `;
const CACHE = CACHE_PREFIX + RELEASE.assets;
const SCREENS = new RegExp(`^(${RELEASE.paths.join("|").replace(/\{\w+\}/g, "[^/]+")})$`);

/** Stores what the lobby needs. The page has just loaded the same, so it comes from the browser's cache. */
async function storeFirstFiles() {
  const modules = RELEASE.files[navigator.language.slice(0, 2)] ?? RELEASE.files.en;
  const linked = [...RELEASE.page.matchAll(/(?:href|src)="([^"]+\.(?:css|js))"/g)].map(
    ([, url]) => url,
  );
  const urls = new Set([...linked, ...modules.map((file) => `${RELEASE.assets}/${file}`)]);
  await (await caches.open(CACHE)).addAll([...urls]);
}

/** The release before this one stays, as another tab may be playing a match with it. */
async function deleteOldFiles() {
  const others = (await caches.keys()).filter(
    (name) => name.startsWith(CACHE_PREFIX) && name !== CACHE,
  );
  await Promise.all(others.slice(0, -1).map((name) => caches.delete(name)));
}

/** @param {FetchEvent} event */
async function serveFile(event) {
  const stored = await caches.match(event.request, { ignoreVary: true });
  if (stored) return stored;
  const response = await fetch(event.request);
  if (response.ok && event.request.url.includes(RELEASE.assets)) {
    const copy = response.clone();
    event.waitUntil(caches.open(CACHE).then((cache) => cache.put(event.request, copy)));
  }
  return response;
}

function servePage() {
  const headers = {
    "content-type": "text/html; charset=utf-8",
    "content-security-policy": RELEASE.policy,
    "referrer-policy": "no-referrer",
  };
  return new Response(RELEASE.page, { headers });
}

async function showTab() {
  const tabs = await worker.clients.matchAll({ type: "window", includeUncontrolled: true });
  const tab = tabs.find(({ url }) => url.startsWith(worker.registration.scope));
  await (tab?.focus() ?? worker.clients.openWindow(worker.registration.scope));
}

worker.addEventListener("install", (event) =>
  event.waitUntil(storeFirstFiles().then(() => worker.skipWaiting())),
);
worker.addEventListener("activate", (event) =>
  event.waitUntil(Promise.all([deleteOldFiles(), worker.clients.claim()])),
);
worker.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(showTab());
});
worker.addEventListener("fetch", (event) => {
  const { destination, method, url } = event.request;
  const { origin, pathname } = new URL(url);
  if (method !== "GET" || origin !== location.origin) return;
  if (destination === "document" && SCREENS.test(pathname)) event.respondWith(servePage());
  else if (url.startsWith(`${worker.registration.scope}assets/`))
    event.respondWith(serveFile(event));
});
