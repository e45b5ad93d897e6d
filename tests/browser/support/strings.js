import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";

export const WEB = join(import.meta.dirname, "../../../services/lobby/web");
export const FOLDERS = readdirSync(WEB, { recursive: true })
  .filter((path) => path.endsWith("strings.en.js"))
  .map((path) => dirname(path));

/** Returns the keys and texts that these folders define in one language. */
export async function entriesOf(folders, language) {
  const modules = folders.map((folder) => import(join(WEB, folder, `strings.${language}.js`)));
  return (await Promise.all(modules)).flatMap((module) => Object.entries(module.default));
}
