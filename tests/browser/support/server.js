import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Process } from "./process.js";

/** A real `picas serve`, with a data folder of its own. */
export class Server {
  #dataDir = mkdtempSync(join(tmpdir(), "picas-browser-"));
  #flags;
  #runs = [];

  constructor(flags) {
    this.#flags = flags;
  }

  get url() {
    return this.#runs.at(-1)?.url ?? "";
  }

  get log() {
    return this.#runs.map(({ log }) => log).join("");
  }

  metric(name) {
    return this.#runs.at(-1).metric(name);
  }

  /** Starts it, or starts it again on the same data. */
  async start() {
    this.#runs.push(new Process("serve", { "--data-dir": this.#dataDir, ...this.#flags }));
    await this.#runs.at(-1).ready();
  }

  async kill() {
    await this.#runs.at(-1)?.kill();
  }

  /** Deletes all that it stored. It must not be running. */
  wipe() {
    rmSync(this.#dataDir, { recursive: true, force: true });
  }
}
