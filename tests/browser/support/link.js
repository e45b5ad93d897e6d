import { once } from "node:events";
import { connect, createServer } from "node:net";

/**
 * One player's network: a TCP relay to the server that a test can cut. It also gives the browser
 * an address that stays the same when the server comes back on another port.
 */
export class Link {
  url = "";
  #up = true;
  #sockets = new Set();
  #relay;

  constructor(server) {
    this.#relay = createServer({ noDelay: true }, (near) => {
      const { url } = server;
      if (!this.#up || !url) return near.destroy();
      const far = connect({ host: "127.0.0.1", port: new URL(url).port, noDelay: true });
      this.#join(near, far);
      this.#join(far, near);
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

  mend() {
    this.#up = true;
  }

  close() {
    this.cut();
    this.#relay.close();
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
