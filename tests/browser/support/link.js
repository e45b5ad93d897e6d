import { createHash } from "node:crypto";
import { once } from "node:events";
import { connect, createServer } from "node:net";

/** RFC 6455 has a server add this to the client's key. */
const WEBSOCKET_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";

/**
 * One player's network: a TCP relay to the server that a test can cut. It also gives the browser
 * an address that stays the same when the server comes back on another port.
 */
export class Link {
  url = "";
  /** How many WebSockets have been left waiting, since `silence`. */
  unanswered = 0;
  #up = true;
  #silence = null;
  #sockets = new Set();
  #relay;

  constructor(server) {
    this.#relay = createServer({ noDelay: true }, (near) => {
      const { url } = server;
      if (!this.#up || !url) return near.destroy();
      if (this.#silence) this.#sort(near, url);
      else this.#forward(near, url);
    });
  }

  async open() {
    await once(this.#relay.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${this.#relay.address().port}`;
  }

  /** Drops every connection, and refuses new ones. */
  cut() {
    this.#up = false;
    for (const socket of this.#sockets) socket.destroy();
  }

  /** Swallows all that is sent on the open connections, and tells neither end. */
  mute() {
    for (const socket of this.#sockets) socket.unpipe().resume();
  }

  /**
   * Accepts each new WebSocket and then says nothing, as a sick node would. HTTP still works.
   * @param {"before the upgrade" | "after the upgrade"} when
   */
  silence(when) {
    this.#silence = when;
  }

  mend() {
    this.#up = true;
    this.#silence = null;
  }

  close() {
    this.cut();
    this.#relay.close();
  }

  #forward(near, url) {
    const far = connect({ host: "127.0.0.1", port: new URL(url).port, noDelay: true });
    this.#join(near, far);
    this.#join(far, near);
    return far;
  }

  /** Reads a connection's first request, and forwards it unless it is for a WebSocket. */
  #sort(near, url) {
    this.#sockets.add(near);
    near.on("error", () => near.destroy());
    near.once("data", (request) => {
      const key = String(request).match(/^Sec-WebSocket-Key: (\S+)/im)?.[1];
      if (!key || !this.#silence) return this.#forward(near, url).write(request);
      if (this.#silence === "before the upgrade") return this.unanswered++;
      const accept = createHash("sha1").update(`${key}${WEBSOCKET_GUID}`).digest("base64");
      near.write(
        "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n" +
          `Sec-WebSocket-Accept: ${accept}\r\n\r\n`,
      );
      // The page's first frame is its `hello`.
      near.once("data", () => this.unanswered++);
    });
  }

  #join(from, to) {
    this.#sockets.add(from);
    from.pipe(to);
    from.on("error", () => to.destroy());
    from.on("close", () => {
      this.#sockets.delete(from);
      to.end();
    });
  }
}
