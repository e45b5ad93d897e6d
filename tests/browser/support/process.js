import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { expect } from "@playwright/test";

/** Runs one `picas` process on free ports. */
export class Process {
  /** The URL is empty until the process is ready, after it is killed, and for a match node. */
  url = "";
  log = "";
  #admin = "";
  #isPublic;
  #child;
  #exited;

  constructor(command, flags, env = {}) {
    this.#isPublic = command !== "match";
    const all = {
      "--admin-listen": "127.0.0.1:0",
      ...(this.#isPublic && { "--listen": "127.0.0.1:0" }),
      ...flags,
    };
    const { PICAS_BIN, ...inherited } = process.env;
    this.#child = spawn(PICAS_BIN, [command, ...Object.entries(all).flat(2)], {
      env: { ...inherited, ...env },
    });
    this.#exited = once(this.#child, "close");
    this.#child.stderr.on("data", (chunk) => (this.log += chunk));
  }

  async ready() {
    const urls = {};
    const announced = () => urls.Admin && (urls.Picas || !this.#isPublic);
    for await (const line of createInterface(this.#child.stdout)) {
      const [, name, url] = line.match(/^(Picas|Admin) is at (\S+)$/) ?? [];
      urls[name] = url;
      if (announced()) break;
    }
    if (!announced()) throw new Error(`The server did not start:\n${this.log}`);
    this.#admin = urls.Admin;
    const status = async () => (await fetch(`${this.#admin}/readyz`)).status;
    await expect.poll(status, { intervals: [25] }).toBe(200);
    this.url = urls.Picas ?? "";
  }

  /** Returns the value of a metric that has no labels. */
  async metric(name) {
    const text = await (await fetch(`${this.#admin}/metrics`)).text();
    return Number(text.match(new RegExp(`^${name} (\\S+)$`, "m"))?.[1] ?? 0);
  }

  async kill() {
    this.url = "";
    this.#child.kill("SIGKILL");
    await this.#exited;
  }
}
