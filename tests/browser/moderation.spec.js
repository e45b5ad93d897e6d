import { ONCE, expect, test } from "./support/fixtures.js";
import { inspect } from "./support/inspect.js";
import { pair } from "./support/player.js";
import { accountToken, playRated } from "./support/records.js";
import { OPERATOR_KEY } from "./support/server.js";
import { NARROW, es } from "./support/spanish.js";

test.use({ failedRequests: true });

const idOf = (token) => JSON.parse(Buffer.from(token.split(".")[1], "base64url")).id;

test(
  "a player is reported, and a moderator deals with it",
  ONCE,
  async ({ openPlayer, server }) => {
    const tokens = [];
    for (const name of ["Ana", "<b>Beto</b>", "Mod"]) tokens.push(await accountToken(server, name));
    await server.call("PATCH", `operator/players/${idOf(tokens[2])}`, OPERATOR_KEY, {
      moderator: true,
    });
    const mod = await openPlayer("Mod", { token: tokens[2], path: "/rules" });
    await mod.page.evaluate(playRated, { tokens: tokens.slice(0, 2), losers: [0, 0], rounds: 2 });
    const [ana, beto] = [
      await openPlayer("Ana", { token: tokens[0] }),
      await openPlayer("Beto", { token: tokens[1] }),
    ];
    await pair(ana, beto, { choices: ["Rated"] });
    await ana.resign();
    await expect(ana.result).toContainText("Not rated: it ended before both had guessed.");
    await ana.press("Report <b>Beto</b>");
    await ana.page.getByLabel("They seem to use a program").check();
    await inspect(ana, "report");
    await ana.press("Send to the moderators");
    await expect(ana.page.locator(".toasts")).toContainText("Thank you.");
    await ana.visit(`/u/${idOf(tokens[1])}`);
    await expect(ana.page.getByText(/Still needed.*10 different rivals.*0 so far/)).toBeVisible();
    await ana.press("Report <b>Beto</b>");
    await ana.page.getByLabel("Their name is offensive").check();
    await ana.press("Send to the moderators");
    await expect(ana.page.getByRole("dialog")).toBeHidden();
    await ana.visit("/moderation");
    await expect(ana.page.getByText("This page is for moderators.")).toBeVisible();

    const region = (name) => mod.page.getByRole("region", { name });
    async function act(name, fields = { "Reason, for the audit log": "Checked" }) {
      await mod.button(name).last().click();
      const dialog = mod.page.getByRole("dialog");
      for (const [label, text] of Object.entries(fields)) await dialog.getByLabel(label).fill(text);
      if (name === "Ban") await inspect(mod, "console ban", { scrolls: true });
      await dialog.getByRole("button", { name }).click();
      await expect(mod.page.getByRole("heading", { level: 1 })).toBeFocused();
    }
    await mod.visit("/account");
    await mod.follow("Moderation");
    await expect(region("Queue")).toContainText("Solver, Name");
    await mod.fillIn({ "Name, subject or id": "ANA" }, "Search");
    await expect(region("Found").getByRole("link")).toHaveText("Ana");
    await inspect(mod, "console queue", { scrolls: true });
    await region("Queue").getByRole("link").click();
    await expect(async () => {
      await mod.page.reload();
      await expect(region("Their rated play")).toContainText("contradicted a clue in 2 of 2", {
        timeout: 2_000,
      });
    }).toPass();
    await act("Rename", { "New name": "Beto", "Reason, for the audit log": "Markup" });
    await expect(mod.page.getByRole("heading", { level: 1 })).toHaveText("Beto");
    await expect(region("Matches").locator(".played")).toHaveCount(3);
    await act("Annul");
    await expect(region("Matches")).toContainText("Annulled");
    await act("Refund victims");
    await expect(mod.page.locator(".toasts")).toContainText("Matches refunded: 1");
    await act("Take off the leaderboard");
    await act("Ban", { "Reason, which the player will see": "No solvers, please." });
    await expect(beto.page.getByText("No solvers, please.")).toBeVisible();
    await expect(beto.page.getByText(/^The ban ends on/)).toBeVisible();
    await expect(region("Audit log").getByRole("listitem")).toHaveCount(5);
    await inspect(mod, "console player", { scrolls: true });

    const path = `/moderation?player=${idOf(tokens[1])}`;
    const spanish = await openPlayer("Mod", { ...NARROW, token: tokens[2], path });
    await expect(spanish.button(es["action.unban"])).toBeVisible();
    await inspect(spanish, "narrow console", { scrolls: true });

    await act("Close the reports");
    await mod.page.goBack();
    await expect(region("Queue")).toContainText("No report is open.");
  },
);
