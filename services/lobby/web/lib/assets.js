// Loads the client's own files on demand. Paths are relative to the client's root folder.

import { timeoutSignal } from "./timer.js";

const DOWNLOAD_TIMEOUT_MS = 10_000;

/** A file could not be downloaded. Trying again may work. */
export class DownloadError extends Error {}

/** @param {string} path */
const urlOf = (path) => new URL(`../${path}`, import.meta.url).href;

/**
 * Holds each file that is loading or loaded, by URL. It starts with those that the page links to.
 * @type {Map<string, Promise<unknown>>}
 */
const requested = new Map(
  [...document.querySelectorAll("link")].map(({ href }) => [href, Promise.resolve()]),
);

/** @param {string} url */
async function download(url) {
  const response = await fetch(url, { signal: timeoutSignal(DOWNLOAD_TIMEOUT_MS) });
  if (!response.ok) throw new Error(`The server answered ${response.status}.`);
  await response.arrayBuffer();
}

/** @param {string} href */
function addStyleSheet(href) {
  const link = Object.assign(document.createElement("link"), { rel: "stylesheet", href });
  return new Promise((onload, onerror) => {
    document.head.append(Object.assign(link, { onload, onerror }));
  });
}

/**
 * Applies a style sheet, or puts a module in the browser's cache for `importModule`. Modules are
 * downloaded first because a browser remembers a failed `import()` until the page is reloaded,
 * whereas a failed download can be tried again.
 * @param {string} path
 * @returns {Promise<unknown>} rejects with a `DownloadError`
 */
export function loadFile(path) {
  const url = urlOf(path);
  const loaded =
    requested.get(url) ??
    download(url)
      .then(() => path.endsWith(".css") && addStyleSheet(url))
      .catch((cause) => {
        requested.delete(url);
        throw new DownloadError(path, { cause });
      });
  requested.set(url, loaded);
  return loaded;
}

/**
 * @param {string} path
 * @returns {Promise<any>} the module's exports
 */
export async function importModule(path) {
  await loadFile(path);
  return import(urlOf(path));
}
