import { ONCE, expect, test } from "./support/fixtures.js";
import { holdPrefetch, recordFiles } from "./support/loading.js";

/** These are the limits for the match screen: by a link to it, and prefetched by the lobby. */
const MATCH_LINK_BYTES = 85_000;
const WITH_PREFETCH_BYTES = 100_000;

const MATCH_FILES = "**/features/match/{screen.js,board.js,match.css,strings.*}";

async function playBot(player) {
  await player.press(/^Play now/);
  await player.press("Easy");
}

test("the lobby prefetches the match screen, within a limit", ONCE, async ({ openPlayer }) => {
  const ana = await openPlayer("Ana", { path: null });
  const startPrefetch = await holdPrefetch(ana.page);
  const files = recordFiles(ana.page);
  await ana.visit("/");
  await expect(ana.page.getByText("1 online")).toBeVisible();
  expect(files.paths().filter((path) => /strings\.es|match\/screen/.test(path))).toEqual([]);

  await startPrefetch();
  await expect(ana.page.locator("link[href$='/match.css']")).toBeAttached();
  await playBot(ana);
  await expect(ana.status).toHaveText("Choose your secret");
  const bytes = await files.bytes();
  console.log(`With the match screen, it is ${bytes} bytes in ${files.paths().length} files.`);
  expect(bytes).toBeLessThan(WITH_PREFETCH_BYTES);
});

test("a direct link loads only files that its page names", ONCE, async ({ ana, openPlayer }) => {
  await playBot(ana);
  await expect(ana.status).toHaveText("Choose your secret");
  const eva = await openPlayer("Eva", { locale: "es-CO", path: null });
  const files = recordFiles(eva.page);
  const html = await (await eva.visit(ana.path)).text();
  await expect(eva.status).toBeVisible();

  const assets = files.paths().filter((path) => path.startsWith("/assets/"));
  expect(assets.filter((path) => !html.includes(`"${path}"`))).toEqual([]);
  expect(assets.filter((path) => /strings\.en|lobby\/screen/.test(path))).toEqual([]);
  const bytes = await files.bytes();
  console.log(`A link to a match is ${bytes} bytes in ${files.paths().length} files.`);
  expect(bytes).toBeLessThan(MATCH_LINK_BYTES);
});

test("a query string is kept by links, Back and a match's own address", ONCE, async ({ ana }) => {
  const search = () => new URL(ana.page.url()).search;
  const rules = ana.page.getByRole("link", { name: "Rules" });
  await expect(ana.button("Settings: Ana")).toBeVisible();
  await rules.evaluate((link) => (link.search = "?from=test"));
  await rules.click();
  await expect(ana.page.getByRole("heading", { name: "How to play" })).toBeVisible();
  expect(search()).toBe("?from=test");
  await ana.follow("Go to the lobby");
  await playBot(ana);
  await expect(ana.status).toHaveText("Choose your secret");
  const match = ana.path;
  await ana.page.evaluate(() => history.go(-2));
  await expect.poll(search).toBe("?from=test");

  await ana.visit(`${match}?lang=es`);
  await expect(ana.status).toHaveText("Choose your secret");
  expect(search()).toBe("?lang=es");
});

test("the last language that was chosen wins over a slow earlier one", ONCE, async ({ ana }) => {
  const radio = (name) => ana.page.getByRole("radio", { name });
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await ana.page.route("**/strings.es.*", (route) => released.then(() => route.continue()));
  await ana.press("Settings: Ana");
  const spanish = await radio("Español").elementHandle();
  await spanish.click();
  await radio("English").click();
  release();
  // The dialog is drawn again when the earlier switch ends, whichever language it leaves in use.
  await spanish.waitForElementState("hidden");
  await expect(ana.page.locator("html")).toHaveAttribute("lang", "en");
  await expect(radio("English")).toBeChecked();
});

test.describe(() => {
  test.use({ failedRequests: true });

  test(
    "a screen that is opened offline appears when the network returns",
    ONCE,
    async ({ ana }) => {
      await expect(ana.button("Settings: Ana")).toBeVisible();
      ana.link.cut();
      await ana.press("Español");
      await expect(ana.page.locator(".toasts")).toContainText("The server can’t be reached.");
      await ana.follow("How to play");
      await expect(ana.page.getByRole("heading", { name: "This page didn’t load" })).toBeVisible();

      ana.link.restore();
      await expect(ana.page.getByRole("heading", { name: "How to play" })).toBeVisible();
      await ana.press("Settings: Ana");
      await ana.page.getByRole("radio", { name: "Español" }).click();
      await expect(ana.page.locator("h1")).toHaveText("Cómo se juega");
    },
  );

  test("the page appears once its shared strings can be loaded", ONCE, async ({ openPlayer }) => {
    const ana = await openPlayer("Ana", { path: null });
    await ana.page.route("**/ui/strings.*", (route) => route.abort());
    await ana.visit("/");
    await ana.page.waitForEvent("requestfailed");
    await ana.page.unrouteAll();
    await expect(ana.button("Settings: Ana")).toBeVisible();
  });

  test("a language that fails to load does not look chosen", ONCE, async ({ ana }) => {
    const radio = (name) => ana.page.getByRole("radio", { name });
    await ana.press("Settings: Ana");
    await ana.page.route("**/strings.es.*", (route) => route.abort());
    await radio("Español").click();
    await expect(radio("English")).toBeChecked();
    await ana.page.unrouteAll();
    await radio("Español").click();
    await expect(ana.page.locator("html")).toHaveAttribute("lang", "es");
  });

  test("a language is kept if the page is reloaded before it has come", ONCE, async ({ ana }) => {
    await ana.press("Settings: Ana");
    let isReloading = false;
    // Until the reload, a request gets no answer.
    await ana.page.route("**/strings.es.*", (route) => isReloading && route.continue());
    const requested = ana.page.waitForRequest("**/strings.es.*");
    await ana.page.getByRole("radio", { name: "Español" }).click();
    await requested;
    isReloading = true;
    await ana.page.reload();
    await expect(ana.page.locator("html")).toHaveAttribute("lang", "es");
    await expect(ana.button("Ajustes: Ana")).toBeVisible();
  });

  test("a match whose screen fails to load keeps trying", ONCE, async ({ openPlayer }) => {
    const ana = await openPlayer("Ana", { path: null });
    await ana.page.route(MATCH_FILES, (route) => route.abort());
    await ana.visit("/");
    await playBot(ana);
    await expect(ana.page.getByRole("heading", { name: "This page didn’t load" })).toBeVisible();
    await expect(ana.page).toHaveTitle(/Choose your secret/);
    await ana.page.unrouteAll();
    await ana.choose("12345");
    await expect(ana.page.locator("main")).toHaveCSS("max-width", "640px");
  });
});
