import { ONCE, expect, test } from "./support/fixtures.js";
import { LONG_NAME, inspect } from "./support/inspect.js";
import { FIRST_LOAD_BYTES, holdPrefetch } from "./support/loading.js";
import { inOrder } from "./support/player.js";

test("the screens around a match are accessible", async ({ openPlayer }) => {
  const [ana, rival] = [await openPlayer("Ana"), await openPlayer(LONG_NAME)];
  await rival.offer();
  await ana.offer();
  await expect(ana.offers).toHaveCount(2);
  await inspect(ana, "lobby", { scrolls: true });

  await ana.button("Settings: Ana").click();
  await inspect(ana, "settings", { scrolls: true });
  await ana.page.keyboard.press("Escape");
  await ana.button("Make an offer").click();
  await inspect(ana, "terms", { scrolls: true });

  await rival.offer({ invite: true });
  await expect(rival.page.getByLabel("Invitation link")).toBeVisible();
  await inspect(rival, "invitation to send");
  await ana.visit(rival.path);
  await expect(ana.button("Accept and play")).toBeVisible();
  await inspect(ana, "invitation received");

  await ana.page.getByRole("link", { name: "Rules" }).click();
  await expect(ana.page.getByRole("heading", { name: "How to play" })).toBeVisible();
  await inspect(ana, "rules", { scrolls: true });
});

test("a match is accessible, and fits the screen", async ({ openPlayer }) => {
  const [ana, rival] = [await openPlayer("Ana"), await openPlayer(LONG_NAME)];
  await rival.offer();
  await ana.button(/^Play: /).click();
  await rival.choose("11234");
  await inspect(ana, "choosing");
  const legend = ana.page.getByText("right digit, wrong place").filter({ visible: true });
  await expect(legend).toBeInViewport({ ratio: 1 });

  await ana.choose("11234");
  for (const player of await inOrder(ana, rival)) await player.guess("51321");
  await inspect(ana, "playing");

  const spectator = await openPlayer(null, { path: ana.path });
  await expect(spectator.own.rows).toHaveCount(1);
  await inspect(spectator, "watching");

  await rival.button("Resign").click();
  await inspect(rival, "resigning");
  await ana.resign();
  await expect(rival.page.getByRole("dialog")).toHaveCount(0);
  await rival.button("Rematch").click();
  await expect(ana.button("Accept rematch")).toBeVisible();
  await inspect(ana, "result");

  await ana.page.getByRole("link", { name: "Go to the lobby" }).click();
  await rival.page.getByRole("link", { name: "Go to the lobby" }).click();
  await rival.offer({ choices: ["Totals only"] });
  await ana.button(/^Play: .*Totals only/).click();
  for (const player of [ana, rival]) await player.choose("11234");
  for (const player of await inOrder(ana, rival)) await player.guess("19999");
  await rival.page.close();
  await expect(ana.status).toContainText("to return or forfeit");
  await inspect(ana, "totals, with the rival away");
});

test(
  "the first load is small, cached, from one origin and under a strict policy",
  ONCE,
  async ({ openPlayer }) => {
    const ana = await openPlayer(null, { path: null });
    await holdPrefetch(ana.page);
    const responses = [];
    ana.page.on("response", (response) => responses.push(response));
    const page = await ana.visit("/");
    await expect(ana.page.getByText("1 online")).toBeVisible();

    const policy = page.headers()["content-security-policy"];
    expect(policy).toContain("default-src 'none'");
    expect(policy).not.toContain("unsafe");
    expect(new Set(responses.map((response) => new URL(response.url()).origin))).toEqual(
      new Set([ana.link.url]),
    );

    expect(responses.filter((response) => response.url().includes("/ui/strings."))).toHaveLength(1);
    const files = responses.filter((response) => response.url().includes("/assets/"));
    expect(files.map((response) => response.url()).filter((url) => url.includes("review"))).toEqual(
      [],
    );
    for (const file of files) expect(file.headers()["cache-control"]).toContain("immutable");
    const sizes = await Promise.all([page, ...files].map((response) => response.request().sizes()));
    const [bodies, headers] = ["responseBodySize", "responseHeadersSize"].map((part) =>
      sizes.reduce((sum, size) => sum + size[part], 0),
    );
    console.log(
      `The first load is ${bodies} bytes in ${sizes.length} files, and ${headers} of headers.`,
    );
    expect(Math.min(bodies, headers)).toBeGreaterThan(0);
    expect(bodies + headers).toBeLessThan(FIRST_LOAD_BYTES);
  },
);
