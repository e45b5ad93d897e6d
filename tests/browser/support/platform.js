import { generateKeyPairSync, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";

/** A site that hosts Picas. It signs its users' tokens, and serves its keys and a page with a frame. */
export class Platform {
  url = "";
  #keys = generateKeyPairSync("rsa", { modulusLength: 2048 });
  #site = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url, this.url);
    if (pathname === "/jwks")
      return response.end(
        JSON.stringify({ keys: [this.#keys.publicKey.export({ format: "jwk" })] }),
      );
    response.setHeader("content-type", "text/html");
    response.end(`<iframe width="340" height="600" src="${searchParams.get("frame")}"></iframe>`);
  });

  async open() {
    await once(this.#site.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${this.#site.address().port}`;
  }

  /** These make Picas trust this site. */
  get flags() {
    return {
      "--jwt-issuer": "host",
      "--jwt-audience": "picas",
      "--jwks": `${this.url}/jwks`,
      "--frame-ancestors": this.url,
    };
  }

  /** Returns the address of a page of this site that shows `url` in a frame. */
  framing(url) {
    return `${this.url}/?frame=${encodeURIComponent(url)}`;
  }

  /** Returns the fragment that logs in the user of this name. */
  fragment(name, exp = 2 ** 32) {
    const signed = [{ alg: "RS256" }, { iss: "host", aud: "picas", sub: name, name, exp }]
      .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
      .join(".");
    const signature = sign("sha256", Buffer.from(signed), this.#keys.privateKey);
    return `#jwt=${signed}.${signature.toString("base64url")}`;
  }

  close() {
    this.#site.close();
    this.#site.closeAllConnections();
  }
}
