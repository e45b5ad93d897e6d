import { readFileSync } from "node:fs";
import { ONCE, expect, test } from "./support/fixtures.js";
import { addGuests, guestToken } from "./support/guests.js";
import { LONG_NAME, inspect } from "./support/inspect.js";
import { inOrder, pair } from "./support/player.js";

const TERMS = { length: 4, repeats: true, format: "positional", clock_ms: 300_000 };
const SWISS = { name: "4º B", kind: "swiss", terms: TERMS, rounds: 1, legs: 1 };
const ARENA = { name: "Friday", kind: "arena", terms: TERMS, duration_ms: 600_000 };
const NARROW = { viewport: { width: 320, height: 568 } };
const SCROLLS = { scrolls: true };

const ownStatus = ({ page }) => page.locator(".entry-status");
const rowsOf = ({ page }) => page.locator(".standings tbody tr");

/** Creates a tournament through the API, with a host who has no page. */
async function create(server, plan) {
  const token = await guestToken(server, "Profe");
  async function post(path, body = {}) {
    const headers = { "content-type": "application/json", authorization: `Bearer ${token}` };
    const url = `${server.url}/api/v1/tournaments${path}`;
    const response = await fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
    expect(response.ok).toBe(true);
    return response.json();
  }
  const { id, code } = await post("", plan);
  return {
    id,
    code,
    token,
    path: `/t/${id}`,
    do: (action, body) => post(`/${id}/${action}`, body),
  };
}

async function join(player, tournament) {
  await player.visit(tournament.path);
  await player.press("Join");
  await expect(player.button(/^Leave/)).toBeVisible();
}

test("a host and five guests play a Swiss to the podium", ONCE, async ({ openPlayer }) => {
  test.slow();
  const host = await openPlayer("Profe");
  await host.showList("Tournaments");
  await host.follow("Host or join");
  await host.press("Host a tournament");
  await host.page.getByLabel("Name", { exact: true }).fill("4º B");
  for (const key of ["Home", "ArrowRight"])
    await host.page.getByLabel("Rounds", { exact: true }).press(key);
  await host.page.getByLabel("Pause between rounds").press("Home");
  await host.page.getByRole("radio", { name: "One", exact: true }).check();
  await host.press("Create the tournament");
  await expect(host.button("Start now")).toBeDisabled();
  const { path } = host;
  const wall = await host.openTab(`${path}/projector`);

  // Each pupil is new to the site, and goes from the link to waiting in two taps.
  const names = ["Ana", "Beto", "=Caro", "Dani", "Eva"];
  const pupils = [];
  for (const name of names) {
    const pupil = await openPlayer(null, { path });
    pupil.name = name;
    await pupil.page.getByLabel("Your name").click();
    await pupil.page.keyboard.type(name);
    await pupil.press("Join");
    await expect(ownStatus(pupil)).toHaveText("You are in. Waiting for the start");
    pupils.push(pupil);
  }
  await expect(wall.page.locator(".joined li")).toHaveText(names);
  await pupils[0].page.reload();
  await expect(ownStatus(pupils[0])).toHaveText("You are in. Waiting for the start");
  await host.press("Start now");

  const points = new Map(names.map((name) => [name, 0]));
  const score = ({ name }) => points.set(name, points.get(name) + 1);
  for (const round of [1, 2]) {
    await expect(host.page.locator(".progress b")).toHaveText(`Round ${round} of 2`, {
      timeout: 15_000,
    });
    await expect.poll(() => pupils.filter((pupil) => pupil.path.startsWith("/m/")).length).toBe(4);
    const playing = pupils.filter((pupil) => pupil.path.startsWith("/m/"));
    const resting = pupils.find((pupil) => pupil.path === path);
    await expect(ownStatus(resting)).toHaveText("You have no rival this round, and get 1 point");
    score(resting);
    for (const pupil of playing) await pupil.choose("97531");
    const pairs = [...new Set(playing.map((pupil) => pupil.path))].map((board) =>
      playing.filter((pupil) => pupil.path === board),
    );
    const ordered = await Promise.all(pairs.map((pair) => inOrder(...pair)));
    for (const [first] of ordered) await first.guess("01234");
    await expect(wall.page.locator(".top-board .row")).toHaveCount(2);
    await resting.page
      .getByRole("link", { name: /^Watch: / })
      .first()
      .click();
    await expect(resting.page.getByText("You are watching")).toBeVisible();
    await resting.page.goBack();

    for (const [, second] of ordered) {
      await second.guess("97531");
      await expect(second.result).toContainText("You won");
      await expect(second.button("Rematch")).toHaveCount(0);
      await second.follow("Back to the tournament");
      score(second);
    }
    await expect(wall.page.locator(".top-board")).toHaveCount(0);
    expect(await wall.page.locator("main").textContent()).not.toContain("97531");
    // One loser is taken back without a tap, unless the next round comes first.
    if (round === 2) await expect.poll(() => ordered[0][0].path, { timeout: 10_000 }).toBe(path);
    else for (const [first] of ordered) await first.follow("Back to the tournament");
  }

  await expect(wall.page.locator(".podium li")).toHaveCount(3);
  const table = await rowsOf(host).evaluateAll((rows) =>
    rows.map(({ cells }) => [cells[1].textContent.trim(), Number(cells[2].textContent)]),
  );
  expect(new Map(table)).toEqual(points);
  await expect(wall.page.locator(".podium .name")).toHaveText(
    table.slice(0, 3).map(([name]) => name),
  );
  const winner = pupils.find(({ name }) => name === table[0][0]);
  await winner.visit(path);
  await expect(winner.page.locator(".place")).toHaveText("Place 1 of 5 · 2 points");

  const [file] = await Promise.all([
    host.page.waitForEvent("download"),
    host.follow("Standings (CSV)"),
  ]);
  expect(readFileSync(await file.path(), "utf8")).toContain(`"'=Caro"`);
  await winner.follow(winner.name);
  await expect(winner.page.getByRole("link", { name: "Place 1 of 5" })).toBeVisible();
});

test("every screen of a tournament", async ({ server, openPlayer, ana }) => {
  test.slow();
  const swiss = await create(server, { ...SWISS, name: "Torneo de primavera de 4º B" });
  const host = await openPlayer("Profe", { token: swiss.token });
  await host.showList("Tournaments");
  await expect(host.page.locator(".listed-tournament")).toContainText("Waiting for players");
  await inspect(host, "lobby with a tournament", SCROLLS);
  await host.follow("Host or join");
  await inspect(host, "tournaments", SCROLLS);
  await host.press("Host a tournament");
  await host.page.getByRole("radio", { name: "At a set time" }).check();
  await inspect(host, "tournament form", SCROLLS);
  await host.visit(swiss.path);
  const wall = await openPlayer("Wall", { path: `${swiss.path}/projector` });
  const joins = [{ type: "join", tournament: swiss.id }];
  const beto = await openPlayer("Beto");
  await join(beto, swiss);
  await ana.visit(swiss.path);
  await expect(ana.button("Join")).toBeVisible();
  await inspect(ana, "tournament to join", SCROLLS);
  await ana.press("Join");
  await expect(ownStatus(ana)).toContainText("Waiting for the start");
  await addGuests(server, host, { [LONG_NAME]: joins });
  await expect(rowsOf(host)).toHaveCount(3);
  await inspect(host, "tournament for its host", SCROLLS);
  await inspect(wall, "projector before the start", SCROLLS);

  await host.press("Start now");
  for (const player of [ana, beto]) await player.choose("1234");
  const [first, second] = await inOrder(ana, beto);
  await first.guess("1320");
  await second.guess("5634");
  await expect(first.page.getByRole("link", { name: /you are in place/ })).toBeVisible();
  await inspect(first, "tournament match");
  await expect(wall.page.locator(".top-board .row")).toHaveCount(2);
  await inspect(wall, "projector in play", SCROLLS);
  await inspect(host, "tournament in play", SCROLLS);
  await first.guess("1234");
  await first.press("Stay here");
  await inspect(first, "tournament result");
  await first.follow("Back to the tournament");
  await expect(first.page.locator(".podium")).toBeVisible();
  await inspect(first, "tournament ended", SCROLLS);
  await inspect(wall, "projector podium", SCROLLS);
});

test("it fits 320 px in Spanish", ONCE, async ({ server, openPlayer, ana }) => {
  const arena = await create(server, { ...ARENA, name: "W".repeat(80) });
  const host = await openPlayer("Profe", {
    token: arena.token,
    locale: "es-ES",
    path: "/t",
    ...NARROW,
  });
  await host.press("Organizar un torneo");
  await host.page.getByText("Condiciones de las partidas").click();
  await inspect(host, "narrow tournament form", SCROLLS);
  await host.visit(arena.path);
  await host.press("Unirme");
  await addGuests(server, ana, { "María Fernanda": [{ type: "join", tournament: arena.id }] });
  await host.press("Empezar ya");
  await expect(host.status).toHaveText("Elige tu secreto");
  await inspect(host, "narrow tournament match");
  await host.follow(/^Torneo/);
  await expect(host.button("Salir tras esta partida")).toBeVisible();
  await inspect(host, "narrow tournament", SCROLLS);
});

test.describe(() => {
  test.use({ failedRequests: true, flags: { "--grace": "2s" } });

  test("a code is found however it is typed", ONCE, async ({ server, ana }) => {
    const { code, path } = await create(server, { ...SWISS, private: true });
    await ana.visit("/t");
    await expect(ana.page.getByText("No public tournament is on.")).toBeVisible();
    await ana.fillIn({ "Have a code": "AEIOUA" }, "Find it");
    await expect(ana.page.getByText("No tournament has that code.")).toBeVisible();
    await ana.fillIn(
      { "Have a code": ` ${code.slice(0, 3)} ${code.slice(3)}`.toLowerCase() },
      "Find it",
    );
    await expect(ana.page.locator("h1")).toHaveText("4º B");
    expect(ana.path).toBe(path);
    await ana.visit("/t/nothing");
    await expect(ana.page.locator("h1")).toHaveText("No tournament here");
  });

  test(
    "a player who is left out is told why, and is back in one tap",
    ONCE,
    async ({ server, ana, beto }) => {
      const arena = await create(server, ARENA);
      for (const player of [ana, beto]) await join(player, arena);
      await arena.do("start");
      for (const player of [ana, beto]) await player.choose("1234");
      ana.link.cut();
      await expect(beto.result).toContainText("Ana stayed away too long");
      await beto.follow("Back to the tournament");
      await expect(ownStatus(beto)).toHaveText("Waiting for a free rival");
      await expect(beto.page.getByRole("timer")).toContainText(
        "New matches begin for another 9 min",
      );
      ana.link.restore();
      await ana.follow("Back to the tournament");
      await expect(ownStatus(ana)).toContainText("You were away from your match too long");
      await ana.press("Join again");
      for (const player of [ana, beto])
        await expect(player.status).toHaveText("Choose your secret");
    },
  );

  test(
    "two tabs agree, and nothing looks done without a network",
    ONCE,
    async ({ server, ana }) => {
      const arena = await create(server, { ...ARENA, starts_in_ms: 300_000 });
      await ana.visit(arena.path);
      const tab = await ana.openTab(arena.path);
      await expect(ana.page.getByRole("timer")).toContainText(/It starts in [45] min/);
      await expect(ana.button("Join")).toBeVisible();
      ana.link.cut();
      await expect(ana.page.getByRole("timer")).toContainText("can’t be updated");
      await ana.press("Join");
      await expect(ana.page.locator(".entry-card .problem")).toContainText("nothing was sent");
      ana.link.restore();
      await expect(ana.banner).toBeEmpty();
      await expect(rowsOf(tab)).toHaveCount(0);
      await ana.press("Join");
      await expect(ownStatus(tab)).toContainText("Waiting for the start");

      await tab.rename("Anita");
      await expect(rowsOf(ana)).toContainText(["Anita"]);
      await ana.follow("Rules");
      await ana.follow("Back to the tournament");
      await tab.press("Leave the tournament");
      await expect(ownStatus(ana)).toContainText("You have left");
      await ana.page.goBack();
      await expect(ana.page.locator(".resume")).toBeHidden();
    },
  );

  test(
    "the host removes a player and cancels, and a projector shows no match of theirs",
    ONCE,
    async ({ server, openPlayer, ana, beto }) => {
      const arena = await create(server, ARENA);
      const host = await openPlayer("Profe", { token: arena.token });
      for (const player of [host, ana, beto]) await join(player, arena);
      await host.press("Remove: Beto");
      await host.press("Remove");
      await expect(ownStatus(beto)).toHaveText("The host has removed you from this tournament.");
      await expect(beto.button(/^Join/)).toHaveCount(0);
      const wall = await host.openTab(`${arena.path}/projector`);
      await expect(wall.page.locator(".joined li")).toHaveCount(2);
      await host.press("Start now");
      await host.choose("8642");
      await expect(wall.page.locator(".top-board")).toHaveCount(1);
      expect(await wall.page.locator("body").textContent()).not.toContain("8642");

      await host.follow(/^Tournament/);
      await host.press("Cancel the tournament");
      await host.page
        .getByRole("dialog")
        .getByRole("button", { name: "Cancel the tournament" })
        .click();
      await expect(ana.result.locator("h2")).toHaveText("Cancelled");
      await expect(wall.page.locator(".progress b")).toHaveText("The tournament was cancelled");
      await expect(wall.page.locator(".podium")).toBeHidden();
    },
  );
});

test(
  "a player who was busy when paired is told after that match",
  ONCE,
  async ({ server, openPlayer, ana, beto }) => {
    const [arena, eva] = [await create(server, ARENA), await openPlayer("Eva")];
    for (const player of [ana, eva]) await join(player, arena);
    await ana.follow("Picas");
    await pair(ana, beto);
    await arena.do("start");
    await expect(rowsOf(eva).filter({ hasText: "Ana" })).toContainText("out for now");
    await beto.resign();
    await expect(ana.page.locator(".toasts")).toContainText(
      "you are left out until you join it again",
    );
    await ana.follow("Back to the tournament");
    await expect(ownStatus(ana)).toContainText("You were in another match");
    await ana.press("Join again");
    await expect(eva.status).toHaveText("Choose your secret");
  },
);
