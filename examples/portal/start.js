// Runs the example portal on this machine, and prints the command that starts Picas for it.

import { randomBytes } from "node:crypto";
import { createServer } from "node:http";
import { Portal, flagsFor } from "./portal.js";

const port = Number(process.env.PORT || 3000);
const url = `http://127.0.0.1:${port}`;
const operatorKey = randomBytes(32).toString("hex");
const webhookSecret = `whsec_${randomBytes(32).toString("base64")}`;
const portal = new Portal({ url, picas: "http://127.0.0.1:8080", operatorKey, webhookSecret });

createServer((request, response) => {
  portal
    .serve(request, response)
    .catch((error) => response.writeHead(500).end(JSON.stringify({ detail: String(error) })));
}).listen(port, "127.0.0.1");

const flags = Object.entries(flagsFor(url)).map(([flag, value]) => `${flag} '${value}'`);
const command = [
  `PICAS_OPERATOR_KEY=${operatorKey}`,
  `PICAS_WEBHOOK_SECRET=${webhookSecret}`,
  "picas serve --no-guests --no-passwords",
  ...flags,
];
console.log(`Start Picas like this, and open ${url}\n\n${command.join(" \\\n  ")}`);
