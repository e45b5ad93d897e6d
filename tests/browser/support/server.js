import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Process } from "./process.js";

export const OPERATOR_KEY = "o".repeat(32);
export const WEBHOOK_SECRET = `whsec_${"w".repeat(32)}`;

/** Runs a real `picas serve` with a temporary data folder. */
export class Server {
  #dataDir = mkdtempSync(join(tmpdir(), "picas-browser-"));
  #flags;
  #env = {
    PICAS_OPERATOR_KEY: OPERATOR_KEY,
    PICAS_WEBHOOK_SECRET: WEBHOOK_SECRET,
    PICAS_TOKEN_SECRET: randomBytes(32).toString("hex"),
  };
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

  /** Starts the server, or restarts it with the same data. `flags` apply to this run only. */
  async start(flags = {}) {
    const all = { "--data-dir": this.#dataDir, ...this.#flags, ...flags };
    this.#runs.push(new Process("serve", all, this.#env));
    await this.#runs.at(-1).ready();
  }

  /** Calls the API, with a bearer token if one is given. */
  call(method, route, token, body) {
    const headers = token ? { authorization: `Bearer ${token}` } : {};
    return fetch(`${this.url}/api/v1/${route}`, { method, headers, body: JSON.stringify(body) });
  }

  async kill() {
    await this.#runs.at(-1)?.kill();
  }

  /** Deletes the server's data. The server must not be running. */
  wipe() {
    rmSync(this.#dataDir, { recursive: true, force: true });
  }
}
