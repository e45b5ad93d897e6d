import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect } from "@playwright/test";

/** A real `picas serve`, on ports and a data folder of its own. */
export class Server {
  url = "";
  log = "";
  #dataDir = mkdtempSync(join(tmpdir(), "picas-browser-"));
  #grace;
  #process;
  #exited;

  constructor(grace) {
    this.#grace = grace;
  }

  /** Starts it, or starts it again on the same data. */
  async start() {
    const flags = {
      "--listen": "127.0.0.1:0",
      "--admin-listen": "127.0.0.1:0",
      "--data-dir": this.#dataDir,
      "--grace": this.#grace,
    };
    this.#process = spawn(process.env.PICAS_BIN, ["serve", ...Object.entries(flags).flat()]);
    this.#exited = once(this.#process, "close");
    this.#process.stderr.on("data", (chunk) => (this.log += chunk));

    const urls = {};
    for await (const line of createInterface(this.#process.stdout)) {
      const [, name, url] = line.match(/^(Picas|Admin) is at (\S+)$/) ?? [];
      urls[name] = url;
      if (urls.Picas && urls.Admin) break;
    }
    if (!urls.Picas || !urls.Admin) throw new Error(`The server did not start:\n${this.log}`);
    await expect.poll(async () => (await fetch(`${urls.Admin}/readyz`)).status).toBe(200);
    this.url = urls.Picas;
  }

  async kill() {
    this.url = "";
    this.#process?.kill("SIGKILL");
    await this.#exited;
  }

  /** Deletes all that it stored. It must not be running. */
  wipe() {
    rmSync(this.#dataDir, { recursive: true, force: true });
  }

  /** Makes a guest, and returns its token. */
  async guest(name) {
    const response = await fetch(`${this.url}/api/v1/guests`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ name }),
    });
    expect(response.status).toBe(201);
    return (await response.json()).token;
  }
}
