import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Process } from "./process.js";

/** Runs a real `picas serve` with a temporary data folder. */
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

  /** Starts the server, or restarts it with the same data. */
  async start() {
    this.#runs.push(new Process("serve", { "--data-dir": this.#dataDir, ...this.#flags }));
    await this.#runs.at(-1).ready();
  }

  async kill() {
    await this.#runs.at(-1)?.kill();
  }

  /** Deletes the server's data. The server must not be running. */
  wipe() {
    rmSync(this.#dataDir, { recursive: true, force: true });
  }
}
