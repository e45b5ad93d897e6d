import { readFileSync } from "node:fs";
import { isGuessable } from "../../services/lobby/web/features/account/guessable.js";
import { ONCE, expect, test } from "./support/fixtures.js";
import { inspect } from "./support/inspect.js";
import { pair } from "./support/player.js";
import { PASSWORD, accountToken, logIn } from "./support/records.js";
import { OPERATOR_KEY } from "./support/server.js";

test.use({ failedRequests: true });

const shownCode = ({ page }) => page.locator(".recovery code");

async function recover(player, code) {
  await player.page.getByRole("radio", { name: "Yes" }).check();
  await player.press("Forgot your password?");
  const fields = { Name: "ana", "Recovery code": code, "New password": "a new one at last" };
  await player.fillIn(fields, "Set the new password");
}

test("a recovery code is given, can be renewed, and replaces the password", async ({
  ana,
  openPlayer,
}) => {
  await ana.visit("/account");
  await ana.fillIn({ Name: "Ana", Password: PASSWORD }, "Create the account");
  const first = await shownCode(ana).textContent();
  await ana.page.reload();
  await expect(shownCode(ana)).toHaveText(first);
  await inspect(ana, "a recovery code", { scrolls: true });
  await ana.press("I have saved it");
  await ana.visit("/account");
  await ana.press("Get a new code");
  await expect(shownCode(ana)).toHaveCount(0);
  await ana.fillIn({ Password: PASSWORD }, "Show my new code");
  const second = await shownCode(ana).textContent();
  await expect(shownCode(ana)).toBeInViewport();

  const other = await openPlayer(null, { path: "/account" });
  await recover(other, first);
  await expect(other.page.getByText("No account has that name and recovery code.")).toBeVisible();
  await inspect(other, "recovering", { scrolls: true });
  await other.fillIn({ "Recovery code": second.toLowerCase() }, "Set the new password");
  await other.expectToBe("Ana");
  await expect(shownCode(other)).not.toHaveText(second);
  await ana.expectToBe(/Guest/);
  await expect(shownCode(ana)).toHaveCount(0);
});

test(
  "a password can be shown, and a guessable one is taken with a warning",
  ONCE,
  async ({ ana }) => {
    await ana.visit("/account");
    const [password, warning] = [ana.page.getByLabel(/^Password/), ana.page.locator(".warning")];
    await ana.page.getByLabel("Name").fill("Ana");
    await password.fill("tortuga azul nube");
    await expect(warning).toBeEmpty();
    const before = await ana.button("Create the account").boundingBox();
    await password.fill("Password1");
    await expect(warning).toContainText("Easy to guess.");
    expect(await ana.button("Create the account").boundingBox()).toEqual(before);

    for (const type of ["text", "password"]) {
      await ana.press("Show the password");
      await expect(password).toHaveAttribute("type", type);
    }
    await ana.press("Create the account");
    await expect(shownCode(ana)).toBeVisible();
  },
);

test("the passwords that are tried first count as guessable", ONCE, () => {
  const weak = [
    "12345678",
    "P@ssw0rd!",
    "Contraseña2026",
    "qwertyuiop",
    "aaaaaaaaaa",
    "Valentina99",
    "19870412",
    "abcabcabcabc",
  ];
  const strong = ["correct horse", "tortuga azul nube", "x7#Lq9vBt2", "我的猫叫小白很可爱"];
  expect([...weak, ...strong].filter((password) => isGuessable(password, "Valentina"))).toEqual(
    weak,
  );
});

test("a banned player sees why, and can take their data from any device", async ({
  openPlayer,
  server,
}) => {
  const token = await accountToken(server, "Ana");
  const ana = await openPlayer("Ana", { token });
  await ana.expectToBe("Ana");
  const { player } = await (await server.call("GET", "me", token)).json();
  const ban = { banned: true, reason: "<b>Used a solver</b> in rated matches" };
  expect(
    (await server.call("PATCH", `operator/players/${player.id}`, OPERATOR_KEY, ban)).status,
  ).toBe(200);

  const other = await openPlayer(null, { path: "/account" });
  await logIn(other, "Ana");
  for (const device of [ana, other]) {
    await expect(device.page.locator("blockquote")).toHaveText(ban.reason);
    const download = device.page.waitForEvent("download");
    await device.press("Download it");
    const { membership } = JSON.parse(readFileSync(await (await download).path(), "utf8"));
    expect(membership).toMatchObject({ player, ban_reason: ban.reason });
  }
  await inspect(ana, "banned", { scrolls: true });
});

test(
  "deleting an account takes its name from the guest who came before it",
  ONCE,
  async ({ ana, beto, server }) => {
    await accountToken(server, "Anastasia");
    await ana.rename("Anastasia");
    await pair(ana, beto);
    await ana.resign();
    await expect(beto.result).toContainText("Anastasia resigned.");
    await ana.visit("/account");
    await logIn(ana, "Anastasia");
    await expect(ana.page.getByRole("radio", { name: "Rated" })).toBeVisible();
    await ana.visit("/account");
    await ana.press("Delete my data");
    await ana.fillIn({ Password: PASSWORD }, "Delete for good");
    await ana.expectToBe(/Guest/);
    await expect(async () => {
      await beto.page.reload();
      await expect(beto.result).toBeVisible();
      expect(await beto.page.content()).not.toContain("Anastasia");
    }).toPass();
    await expect(beto.result).toContainText("Deleted player resigned.");
  },
);

test("a guest signs up for a rated invitation, and comes back to it", async ({
  openPlayer,
  server,
  beto,
}) => {
  const ana = await openPlayer("Ana", { token: await accountToken(server, "Ana") });
  await ana.page.getByRole("radio", { name: "Rated" }).check();
  await ana.offer({ invite: true });
  await beto.visit(ana.path);
  await expect(beto.page.getByText("This match is rated, so you need an account.")).toBeVisible();
  await inspect(beto, "a rated invitation");
  await beto.follow("Sign up or log in");
  await beto.fillIn({ Name: "Beto", Password: PASSWORD }, "Create the account");
  await beto.press("Accept and play");
  await expect(beto.page.locator(".match-bar")).toContainText("Rated");

  // The code was not saved, so it is shown again after the match.
  await beto.resign();
  await beto.follow("Go to the lobby");
  await expect(shownCode(beto)).toBeVisible();
});

test("signing up never leads to another site", ONCE, async ({ ana }) => {
  await ana.visit("/account?next=//localhost:1/");
  await ana.fillIn({ Name: "Ana", Password: PASSWORD }, "Create the account");
  await expect(shownCode(ana)).toBeVisible();
  expect(new URL(ana.page.url()).origin).toBe(ana.link.url);
});
