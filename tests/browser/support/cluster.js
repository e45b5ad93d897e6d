import { execFile, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { Link } from "./link.js";
import { Process } from "./process.js";

/** Redis can't choose its own port, and another test may take the free one that we found. */
const PORT_TRIES = 5;

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

/** Runs a real Redis, a lobby, two match nodes and two presence nodes, each in its own process. */
export class Cluster {
  nodes = { lobby: [], match: [], presence: [] };
  #all = [];
  #redis;
  #env = { PICAS_TOKEN_SECRET: randomBytes(32).toString("hex") };
  #balancer;

  constructor() {
    const { nodes } = this;
    let turn = 0;
    this.#balancer = new Link({
      get url() {
        const up = nodes.presence.filter(({ url }) => url);
        return up[turn++ % up.length]?.url;
      },
    });
  }

  get url() {
    return this.nodes.lobby[0].url;
  }

  get log() {
    return this.#all.map(({ log }) => log).join("\n");
  }

  async start() {
    await this.#startRedis();
    await this.#balancer.open();
    await Promise.all(["match", "match", "presence", "presence"].map((role) => this.add(role)));
    const socketUrl = `${this.#balancer.url.replace("http", "ws")}/ws/v1`;
    await this.add("lobby", { "--socket-url": socketUrl, "--grace": "60s" });
  }

  async add(role, flags = {}) {
    const node = new Process(role, flags, this.#env);
    this.#all.push(node);
    await node.ready();
    this.nodes[role].push(node);
  }

  /** Runs one of the operator's commands against this cluster. */
  async operate(...words) {
    await promisify(execFile)(process.env.PICAS_BIN, words, {
      env: { ...process.env, ...this.#env },
    });
  }

  /** Returns the running nodes of a role whose gauge is above zero. */
  async busy(role, gauge) {
    const values = await Promise.all(this.nodes[role].map((node) => node.metric(gauge)));
    return this.nodes[role].filter((_, at) => values[at] > 0);
  }

  async crash(role, node) {
    this.nodes[role] = this.nodes[role].filter((other) => other !== node);
    await node.kill();
  }

  async stop() {
    await Promise.all(this.#all.map((node) => node.kill()));
    this.#balancer.close();
    this.#redis?.kill("SIGKILL");
  }

  async #startRedis() {
    const program = process.env.REDIS_SERVER ?? "redis-server";
    let log = "";
    for (let tries = 0; tries < PORT_TRIES; tries++) {
      const port = await freePort();
      this.#redis = spawn(program, ["--bind", "127.0.0.1", "--port", port, "--save", ""]);
      await once(this.#redis, "spawn").catch((cause) => {
        throw new Error("No Redis: put `redis-server` on PATH, or set REDIS_SERVER.", { cause });
      });
      for await (const line of createInterface(this.#redis.stdout)) {
        log += `${line}\n`;
        if (!line.includes("Ready to accept connections")) continue;
        this.#env.PICAS_REDIS = `redis://127.0.0.1:${port}`;
        return;
      }
    }
    throw new Error(`Redis did not start:\n${log}`);
  }
}
