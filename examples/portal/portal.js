// A small site that hosts Picas: it has its own users, frames the game, starts matches and takes results.
// Anyone can log in under any name, and nothing is stored, so it is only an example.

/** @import { IncomingMessage, ServerResponse } from "node:http" */
import { createHmac, generateKeyPairSync, randomUUID, sign, timingSafeEqual } from "node:crypto";
import { readFileSync } from "node:fs";
import { text } from "node:stream/consumers";

const TERMS = { length: 4, repeats: true, format: "positional", clock_ms: 300_000, rated: true };
const TOKEN_SECONDS = 600;
/** An older webhook may be a replay by somebody else. */
const WEBHOOK_SECONDS = 300;
const MAX_BODY_BYTES = 65_536;

/** @type {Record<string, [file: string, type: string]>} */
const FILES = {
  "/": ["page.html", "text/html; charset=utf-8"],
  "/login": ["login.html", "text/html; charset=utf-8"],
  "/page.js": ["page.js", "text/javascript"],
  "/logo.svg": ["logo.svg", "image/svg+xml"],
};

const seconds = () => Math.floor(Date.now() / 1000);

/** @param {string} url the portal's own address */
export const flagsFor = (url) => ({
  "--jwt-issuer": url,
  "--jwt-audience": "picas",
  "--jwks": `${url}/jwks`,
  "--frame-ancestors": url,
  "--allow-origin": url,
  "--link-template": `${url}/?page={path}`,
  "--login-url": `${url}/login?page={path}`,
  "--webhook-url": `${url}/webhook`,
  "--site-name": "Club Toro",
  "--logo": `${url}/logo.svg`,
  "--accent": "c2185b",
});

export class Portal {
  #settings;
  #keys = generateKeyPairSync("ed25519");
  #keyId = randomUUID();
  /** @type {Map<string, string>} the name of each session's user */
  #sessions = new Map();
  /** @type {Map<string, object>} each webhook's body, by its id, so that a repeat changes nothing */
  #results = new Map();

  /** @param {{ url: string, picas: string, operatorKey: string, webhookSecret: string }} settings */
  constructor(settings) {
    this.#settings = settings;
  }

  /**
   * @param {IncomingMessage} request
   * @param {ServerResponse} response
   */
  async serve(request, response) {
    const { pathname, search } = new URL(request.url ?? "", this.#settings.url);
    const user = this.#sessions.get(
      /portal=([\w-]+)/.exec(request.headers.cookie ?? "")?.[1] ?? "",
    );
    /** @type {(status: number, body: unknown) => unknown} */
    const reply = (status, body) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (
      request.headers["transfer-encoding"] ||
      Number(request.headers["content-length"]) > MAX_BODY_BYTES
    )
      return reply(413, { detail: "send a short body, with its length" });
    const body = await text(request);

    if (pathname === "/jwks")
      return reply(200, {
        keys: [{ ...this.#keys.publicKey.export({ format: "jwk" }), kid: this.#keyId }],
      });
    if (pathname === "/webhook") return reply(this.#takeWebhook(request, body) ? 200 : 401, {});
    if (pathname === "/login" && request.method === "POST") {
      const session = randomUUID();
      this.#sessions.set(session, new URLSearchParams(body).get("name") ?? "");
      return response
        .writeHead(303, {
          location: `/${search}`,
          "set-cookie": `portal=${session}; HttpOnly; SameSite=Lax`,
        })
        .end();
    }
    if (pathname === "/" && !user)
      return response.writeHead(303, { location: `/login${search}` }).end();
    if (pathname in FILES) {
      const [file, type] = FILES[pathname];
      return response
        .writeHead(200, { "content-type": type })
        .end(readFileSync(new URL(file, import.meta.url)));
    }
    if (!user) return reply(401, { detail: "log in first" });
    if (pathname === "/session")
      return reply(200, { picas: this.#settings.picas, jwt: this.#token(user) });
    if (pathname === "/results") return reply(200, [...this.#results.values()]);
    if (request.method !== "POST") return reply(404, {});
    const { rival, cancel } = JSON.parse(body);
    // A real site would also check that the match to cancel is this user's.
    const answer = await (cancel
      ? this.#ask(`matches/${encodeURIComponent(cancel)}/cancel`, {})
      : this.#arrange(user, rival));
    return reply(answer.status, await answer.json());
  }

  /**
   * Signs the token with which the frame logs this user in.
   * @param {string} name
   */
  #token(name) {
    const claims = {
      iss: this.#settings.url,
      aud: "picas",
      sub: name,
      name,
      exp: seconds() + TOKEN_SECONDS,
    };
    const parts = [{ alg: "EdDSA", kid: this.#keyId }, claims];
    const signed = parts
      .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
      .join(".");
    return `${signed}.${sign(null, Buffer.from(signed), this.#keys.privateKey).toString("base64url")}`;
  }

  /** @type {(user: string, rival: string) => Promise<Response>} */
  #arrange(user, rival) {
    const players = [user, rival].map((name) => ({ subject: name, name }));
    return this.#ask("matches", {
      players,
      terms: TERMS,
      public: true,
      first: 0,
      tag: "club night",
      wait_ms: 600_000,
    });
  }

  /**
   * Calls one of the operator's routes. The key stays on this server.
   * @param {string} route
   * @param {object} body
   */
  #ask(route, body) {
    const { picas, operatorKey } = this.#settings;
    const headers = { authorization: `Bearer ${operatorKey}`, "idempotency-key": randomUUID() };
    return fetch(`${picas}/api/v1/operator/${route}`, {
      method: "POST",
      headers,
      body: JSON.stringify(body),
    });
  }

  /**
   * Keeps a webhook if its signature is good. A real site can use a Standard Webhooks library for this.
   * @param {IncomingMessage} request
   * @param {string} body
   */
  #takeWebhook({ headers }, body) {
    const [id, timestamp, signatures] = ["id", "timestamp", "signature"].map((name) =>
      String(headers[`webhook-${name}`]),
    );
    const key = Buffer.from(this.#settings.webhookSecret.replace("whsec_", ""), "base64");
    const expected = createHmac("sha256", key).update(`${id}.${timestamp}.${body}`).digest();
    const given = signatures
      .split(" ")
      .map((signature) => Buffer.from(signature.replace("v1,", ""), "base64"));
    const isSigned = given.some(
      (mac) => mac.length === expected.length && timingSafeEqual(mac, expected),
    );
    if (!isSigned || Math.abs(seconds() - Number(timestamp)) > WEBHOOK_SECONDS) return false;
    this.#results.set(id, JSON.parse(body));
    return true;
  }
}
