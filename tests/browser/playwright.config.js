import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";
import { defineConfig } from "@playwright/test";

function isProgram(path) {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/**
 * The headless shell is preferred: it has the same engine, and the tests take half as long in it.
 */
const BROWSERS = ["chromium-headless-shell", "chromium", "chromium-browser"];

const CHROMIUM_FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  // These save CPU, by using fewer processes and by not optimising the code of short-lived pages.
  "--in-process-gpu",
  "--enable-features=NetworkServiceInProcess2",
  "--js-flags=--no-opt --no-maglev --single-threaded-gc",
];

function findChromium() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const onPath = BROWSERS.flatMap((name) => folders.map((folder) => join(folder, name)));
  const found = (process.env.CHROMIUM ? [process.env.CHROMIUM] : onPath).find(isProgram);
  if (found) return found;
  throw new Error("No browser: put `chromium` on PATH, or set CHROMIUM to its full path.");
}

process.env.PICAS_BIN ??= join(import.meta.dirname, "../../target/debug/picas");
if (!isProgram(process.env.PICAS_BIN)) {
  throw new Error(`No server at ${process.env.PICAS_BIN}: run \`cargo build\`, or set PICAS_BIN.`);
}

export default defineConfig({
  outputDir: "../../test-results",
  fullyParallel: true,
  // A test waits for polls and game clocks about half the time, so it takes five to fill two cores.
  workers: 5,
  // A test that passes only sometimes has found a bug, in the game or in itself.
  retries: 0,
  forbidOnly: true,
  // Limits are generous because they only matter when a test fails, or the machine is very busy.
  timeout: 120_000,
  expect: { timeout: 20_000 },
  reporter: "list",
  projects: [
    {
      name: "phone",
      use: { viewport: { width: 360, height: 640 }, hasTouch: true, isMobile: true },
    },
    { name: "desktop", use: { viewport: { width: 1280, height: 760 } }, grepInvert: /@once/ },
  ],
  use: {
    actionTimeout: 20_000,
    // A test can't intercept what a service worker fetches, so only `installed.spec.js` allows one.
    serviceWorkers: "block",
    launchOptions: { executablePath: findChromium(), args: CHROMIUM_FLAGS },
  },
});
