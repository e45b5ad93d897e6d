import { createHash } from "node:crypto";
import { once } from "node:events";
import { connect, createServer } from "node:net";

/** RFC 6455 has a server add this to the client's key. */
const WEBSOCKET_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";

/**
 * A TCP proxy between one player and the server, which a test can cut. It also gives the browser an
 * address that stays the same when the server restarts on another port.
 */
export class Link {
  url = "";
  /** Counts the WebSockets that have been left unanswered because of `stallWebSockets`. */
  unanswered = 0;
  #up = true;
  #stall = null;
  /** Maps each open socket to the one that its data is passed to, if there is one. */
  #sockets = new Map();
  #held = [];
  #proxy;

  constructor(server) {
    this.#proxy = createServer({ noDelay: true }, (client) => {
      const { url } = server;
      if (!this.#up || !url) return client.destroy();
      if (this.#stall) this.#forwardOrStall(client, url);
      else this.#forward(client, url);
    });
  }

  async open() {
    await once(this.#proxy.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${this.#proxy.address().port}`;
  }

  /** Drops every connection, and refuses new ones. */
  cut() {
    this.#up = false;
    for (const socket of this.#sockets.keys()) socket.destroy();
  }

  /** Discards all data on the open connections, without closing them. */
  dropTraffic() {
    for (const socket of this.#sockets.keys()) socket.unpipe().resume();
  }

  /** Keeps the open connections' data back until `restore`, as a phone does when it has no signal. */
  holdTraffic() {
    this.#up = false;
    this.#held = [...this.#sockets];
    for (const [from] of this.#held) from.unpipe();
  }

  /**
   * Accepts each new WebSocket and then sends nothing, as a stalled node would. HTTP still works.
   * @param {"before the upgrade" | "after the upgrade"} when
   */
  stallWebSockets(when) {
    this.#stall = when;
  }

  restore() {
    this.#up = true;
    this.#stall = null;
    for (const [from, to] of this.#held.splice(0)) from.pipe(to);
  }

  close() {
    this.cut();
    this.#proxy.close();
  }

  #forward(client, url) {
    const upstream = connect({ host: "127.0.0.1", port: new URL(url).port, noDelay: true });
    this.#join(client, upstream);
    this.#join(upstream, client);
    return upstream;
  }

  /** Reads a connection's first request, and forwards it unless it is for a WebSocket. */
  #forwardOrStall(client, url) {
    this.#sockets.set(client, null);
    client.on("error", () => client.destroy());
    client.once("data", (request) => {
      const key = String(request).match(/^Sec-WebSocket-Key: (\S+)/im)?.[1];
      if (!key || !this.#stall) return this.#forward(client, url).write(request);
      if (this.#stall === "before the upgrade") return this.unanswered++;
      const accept = createHash("sha1").update(`${key}${WEBSOCKET_GUID}`).digest("base64");
      client.write(
        "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n" +
          `Sec-WebSocket-Accept: ${accept}\r\n\r\n`,
      );
      // The page's first frame is its `hello`.
      client.once("data", () => this.unanswered++);
    });
  }

  #join(from, to) {
    this.#sockets.set(from, to);
    from.pipe(to);
    from.on("error", () => to.destroy());
    from.on("close", () => {
      this.#sockets.delete(from);
      to.end();
    });
  }
}
