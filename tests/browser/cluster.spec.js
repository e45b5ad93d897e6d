import { ONCE, expect, clusterTest as test } from "./support/fixtures.js";
import { begin } from "./support/player.js";

test.use({ failedRequests: true });

test(
  "two players play on while their match and presence nodes are killed",
  ONCE,
  async ({ ana, beto, server: cluster }) => {
    const [first, second] = await begin(ana, beto, "12345");
    const rounds = [];
    async function round(digits) {
      for (const player of [first, second]) await player.guess(digits);
      rounds.push(digits);
    }
    async function crash(role, gauge) {
      let node;
      await expect.poll(async () => ([node] = await cluster.busy(role, gauge)).length).not.toBe(0);
      await cluster.crash(role, node);
    }

    await round("11111");
    await crash("match", "picas_matches_live");
    await round("22222");

    await second.page.keyboard.type("99");
    await crash("presence", "picas_sockets");
    await first.guess("33333");
    await expect(second.entry).toHaveValue("9 9");
    for (let left = 2; left > 0; left--) await second.page.keyboard.press("Backspace");
    await second.guess("33333");
    rounds.push("33333");

    // Both players are now on the surviving presence node, which is killed along with the match's
    // node.
    await Promise.all([cluster.add("match"), cluster.add("presence")]);
    await Promise.all([crash("match", "picas_matches_live"), crash("presence", "picas_sockets")]);
    await round("44444");

    await first.guess("12345");
    await expect(first.result).toContainText("You won");
    await expect(second.result).toContainText("You lost");
    for (const board of [first.own, second.rival]) {
      await expect(board.rows.locator(".tiles")).toHaveText([...rounds, "12345"]);
    }
    for (const board of [second.own, first.rival]) {
      await expect(board.rows.locator(".tiles")).toHaveText(rounds);
    }

    await second.follow("Review");
    await second.page.getByText("Step by step").click();
    await expect(second.page.getByRole("table")).toContainText(
      "Another server took the match over",
    );
  },
);
