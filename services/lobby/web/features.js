const listed = document.querySelector("meta[name=features]")?.getAttribute("content") ?? "";

/**
 * Whether this server has guests, a database, logins by password, or a host platform.
 * @param {"guests" | "records" | "passwords" | "platform"} feature
 */
export const has = (feature) => listed.split(" ").includes(feature);
