// Spanish labels are the longest, and 320 px is the narrowest phone.

import { FOLDERS, entriesOf } from "./strings.js";

export const es = Object.fromEntries(await entriesOf(FOLDERS, "es"));

export const NARROW = { locale: "es-CO", viewport: { width: 320, height: 568 } };

export const startingWith = (key) => new RegExp(`^${es[key]}`);
