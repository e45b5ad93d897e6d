/** This is the limit for the compressed files that the lobby needs, with their response headers. */
export const FIRST_LOAD_BYTES = 75_000;

/** Holds back the page's idle callbacks, and so its prefetch, until the returned function is called. */
export async function holdPrefetch(page) {
  await page.addInitScript(() => {
    window.idleCallbacks = [];
    window.requestIdleCallback = (callback) => window.idleCallbacks.push(callback);
  });
  return () => page.evaluate(() => window.idleCallbacks.splice(0).forEach((run) => run()));
}

/** Records the page and each file that it loads. A second request for a file comes from the cache. */
export function recordFiles(page) {
  const responses = new Map();
  page.on("response", (response) => {
    const { pathname } = new URL(response.url());
    if (!pathname.startsWith("/api/") && !responses.has(pathname))
      responses.set(pathname, response);
  });
  return {
    paths: () => [...responses.keys()],
    async bytes() {
      const sizes = await Promise.all(
        [...responses.values()].map((response) => response.request().sizes()),
      );
      return sizes.reduce((sum, size) => sum + size.responseBodySize + size.responseHeadersSize, 0);
    },
  };
}
