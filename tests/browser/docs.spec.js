import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { ONCE, expect, test } from "./support/fixtures.js";

const docs = (name) => readFileSync(join(import.meta.dirname, "../../docs", name), "utf8");

/** `tests/install` creates this Python environment, which has the `websockets` package. */
const PYTHON = join(import.meta.dirname, "../../target/tools/python/bin/python3");

test("the Python bot on the protocol page plays a whole match", ONCE, async ({ server }) => {
  const [, source] = docs("protocol.md").match(/^```python\n(.*?)^```$/ms);
  const { stdout } = await promisify(execFile)(PYTHON, ["-c", source, server.url], {
    env: { ...process.env, no_proxy: "127.0.0.1" },
    timeout: test.info().timeout,
  });
  const told = /^(won|did not win) (\S+) after (\d+) guesses: cracked\n$/;
  expect(stdout).toMatch(told);
  const [, outcome, id, guesses] = stdout.match(told);

  const view = await (await fetch(`${server.url}/api/v1/matches/${id}`)).json();
  const seat = view.seats.findIndex(({ player }) => !player.bot);
  expect(view.result).toEqual({ winner: outcome === "won" ? seat : 1 - seat, reason: "cracked" });
  const review = await (await fetch(`${server.url}/api/v1/matches/${id}/review`)).json();
  const slips = review.seats[seat].rows.map(({ contradicts }) => contradicts);
  expect(slips).toEqual(Array(Number(guesses)).fill(null));
});
