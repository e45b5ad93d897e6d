import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { By, Key, WebDriver } from "selenium-webdriver";
import http from "selenium-webdriver/http/index.js";
import { waitForServer } from "selenium-webdriver/http/util.js";
import { findFreePort } from "selenium-webdriver/net/portprober.js";

const TIMEOUT_MS = 30_000;

const ENGINES = {
  Firefox: {
    program: "geckodriver",
    capabilities: { "moz:firefoxOptions": { args: ["-headless"] } },
  },
  WebKit: { program: "WebKitWebDriver", capabilities: {} },
};

/** One player's browser, driven over WebDriver. */
export class Browser {
  #driver;
  #process;

  constructor(name) {
    this.name = name;
  }

  async start() {
    const { program, capabilities } = ENGINES[this.name];
    const port = await findFreePort("127.0.0.1");
    const url = `http://127.0.0.1:${port}`;
    this.#process = spawn(program, [`--port=${port}`], { stdio: "ignore" });
    await waitForServer(url, TIMEOUT_MS);
    this.#driver = WebDriver.createSession(
      new http.Executor(new http.HttpClient(url)),
      capabilities,
    );
    await this.#driver.manage().window().setRect({ width: 500, height: 800 });
    return (await this.#driver.getCapabilities()).getBrowserVersion();
  }

  async stop() {
    await this.#driver?.quit().catch(() => {});
    this.#process?.kill();
  }

  visit(url) {
    return this.#driver.get(url);
  }

  reload() {
    return this.#driver.navigate().refresh();
  }

  back() {
    return this.#driver.navigate().back();
  }

  evaluate(script, ...values) {
    return this.#driver.executeScript(script, ...values);
  }

  /** Waits until an element's text matches, and returns the text. */
  read(selector, pattern) {
    const textOf = (selector) => document.querySelector(selector)?.textContent ?? "";
    const matches = async () => {
      const text = await this.evaluate(textOf, selector);
      return pattern.test(text) && text;
    };
    return this.#driver.wait(matches, TIMEOUT_MS, `${this.name}: ${selector} is not ${pattern}`);
  }

  /** Clicks the last button or link that starts with this text, once it takes taps. */
  async press(text) {
    const path = `(//button | //a)[starts-with(normalize-space(), "${text}")][not(ancestor-or-self::*[@hidden or @data-ignores-taps])]`;
    const find = async () => (await this.#driver.findElements(By.xpath(path))).at(-1);
    const control = await this.#driver.wait(find, TIMEOUT_MS, `${this.name}: there is no ${text}`);
    await control.click();
  }

  /** Enters a code with the keyboard. */
  type(digits) {
    return this.#driver.actions().sendKeys(digits, Key.RETURN).perform();
  }

  async saveScreenshot(screen) {
    const folder = process.env.SCREENSHOTS;
    if (!folder) return;
    // This lets the animations end.
    await sleep(1_200);
    writeFileSync(
      `${folder}/${this.name} ${screen}.png`,
      await this.#driver.takeScreenshot(),
      "base64",
    );
  }
}
