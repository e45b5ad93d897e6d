// Generates the client's types from the JSON Schema and the OpenAPI document in docs/.
// With `--check`, it writes nothing, and fails if the committed files are out of date.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { compile } from "json-schema-to-typescript";

const ROOT = join(import.meta.dirname, "../..");

// The schemas mark each field that can be null as optional too. The server does only one or the
// other, and these lists say which, for the fields that the client reads.
const NEVER_OMITTED = new Set([
  ...["better", "contradicts", "grace_left_ms", "last_match", "maintenance", "next", "notice"],
  ...["ratings", "result", "secret", "seek", "turn", "winner", "you"],
]);
const NEVER_NULL = new Set(["exact", "id", "marks", "present", "retry_after_ms"]);

/** Reads a schema without its descriptions, so that rewording one changes no generated file. */
function readSchema(path) {
  return JSON.parse(readFileSync(join(ROOT, path), "utf8"), (key, value) => {
    if (key === "description" && typeof value === "string") return undefined;
    if (key === "default") return undefined;
    if (key === "$ref") return value.replace("#/components/schemas/", "#/$defs/");
    if (NEVER_NULL.has(key) && Array.isArray(value.type)) return { ...value, type: value.type[0] };
    if (!value?.properties) return value;
    const present = Object.keys(value.properties).filter((name) => NEVER_OMITTED.has(name));
    return { ...value, required: [...new Set([...(value.required ?? []), ...present])] };
  });
}

async function generate(source, target, definitionsOf) {
  const $defs = definitionsOf(readSchema(source));
  const anyOf = Object.keys($defs).map((name) => ({ $ref: `#/$defs/${name}` }));
  const compiled = await compile({ anyOf, $defs }, "AnyDefinition", {
    additionalProperties: false,
    bannerComment: `// Generated from ${source} by \`npm run generate\`. Do not edit.`,
    style: { printWidth: 100 },
  });
  // The generator repeats the length of each tuple in a comment.
  const types = compiled.replace(/^ *\/\*\*.*?\*\/\n/gms, "");
  if (!process.argv.includes("--check")) {
    writeFileSync(join(ROOT, target), types);
  } else if (readFileSync(join(ROOT, target), "utf8") !== types) {
    console.error(`${target} does not match ${source}. Run \`npm run generate\`.`);
    process.exitCode = 1;
  }
}

const NET = "services/lobby/web/net";
await generate("docs/protocol.schema.json", `${NET}/protocol.d.ts`, (schema) => schema.$defs);
await generate("docs/openapi.json", `${NET}/http.d.ts`, (api) => api.components.schemas);
