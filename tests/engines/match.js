// Firefox and WebKit play a match against each other, on a real server. `run` starts this.

import assert from "node:assert/strict";
import { Server } from "../browser/support/server.js";
import { Browser } from "./browser.js";

const SECRET = "40719";
const server = new Server({});
const players = [new Browser("Firefox"), new Browser("WebKit")];
const each = (action) => Promise.all(players.map(action));

async function play([firefox, webkit]) {
  await each((player) => player.visit(server.url));
  await each((player) => player.read(".settings-button", /^Guest \d+$/));
  await firefox.press("Make an offer");
  await firefox.press("Post the offer");
  await webkit.read(".offer", /Guest/);
  await each((player) => player.saveScreenshot("lobby"));
  await webkit.press("Play now");
  await webkit.press("Stop looking");
  await firefox.press("Play now");
  await webkit.press("Play now");

  await each(async (player) => {
    await player.read(".status", /^Choose your secret$/);
    for (const digit of SECRET) await player.press(digit);
    await player.press("Ready");
  });
  const turn = await firefox.read(".status", / turn$/);
  const [first, second] = turn === "Your turn" ? [firefox, webkit] : [webkit, firefox];
  for (const player of [first, second]) {
    await player.read(".status", /^Your turn$/);
    await player.type("47253");
    await player.read(".rows", /4 exact, 7 present, 2 absent/);
    await player.reload();
    await player.read(".rows", /4 exact, 7 present, 2 absent/);
    const exact = await player.evaluate(
      () => getComputedStyle(document.querySelector(".rows .tile")).backgroundColor,
    );
    assert.match(exact, /^rgb\((15, 122, 90|63, 199, 154)\)$/);
  }
  await each((player) => player.saveScreenshot("playing"));
  await first.read(".status", /^Your turn$/);
  await first.type(SECRET);
  await first.read(".result", /^You won/);
  await second.read(".result", /^You lost/);

  await each(async (player) => {
    await player.saveScreenshot("result");
    await player.press("Review");
    await player.read(".verdict", /codes left/);
    await player.saveScreenshot("review");
    await player.back();
  });
  await firefox.press("Rematch");
  await webkit.press("Accept rematch");
  await each((player) => player.read(".status", /^Choose your secret$/));
}

try {
  await server.start();
  const versions = await each(async (player) => `${player.name} ${await player.start()}`);
  await play(players);
  console.log(`${versions.join(" and ")} have played a match.`);
} finally {
  await each((player) => player.stop());
  await server.kill();
  server.wipe();
}
