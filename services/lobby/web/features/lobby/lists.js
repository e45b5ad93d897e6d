/** @import { App } from "../../app/state.js" */
import { loadPart } from "../../lib/bundles.js";
import { serverHas } from "../../lib/config.js";
import { t } from "../../lib/i18n.js";
import { pathTo } from "../../lib/router.js";
import { deviceStorage } from "../../lib/storage.js";
import { choice } from "../../ui/choice.js";
import { el, setChildren } from "../../ui/dom.js";
import { offerList } from "./offer-list.js";

const TOURNAMENTS_SHOWN = 5;

/**
 * Builds the lobby's lists, of which one is shown at a time. Only that one is loaded and kept up to date.
 * @param {App} app
 * @param {AbortSignal} signal
 */
export function lobbyLists(app, signal) {
  /** @type {Record<"offers" | "friends" | "tournaments" | "live", (shown: AbortSignal) => Node | Promise<Node>>} */
  const builders = {
    offers: (shown) => offerList(app, shown),
    friends: async (shown) => (await loadPart("friendList")).onlineList(app, shown),
    async tournaments(shown) {
      const action = el(
        "a",
        { class: "link", href: pathTo("tournaments") },
        t("lobby.tournaments"),
      );
      const { tournamentList } = await loadPart("tournamentList");
      return tournamentList(
        { title: t("tournaments.title"), limit: TOURNAMENTS_SHOWN, action },
        shown,
      );
    },
    live: async (shown) => (await loadPart("liveList")).liveList(shown),
  };
  const names = /** @type {(keyof typeof builders)[]} */ (Object.keys(builders)).filter(
    (name) => name !== "friends" || serverHas("records"),
  );
  const panel = el("div", { class: "list-panel" });
  let current = names.find((name) => name === deviceStorage.get("lobby-list")) ?? "offers";
  let shown = new AbortController();
  signal.addEventListener("abort", () => shown.abort());

  /** @param {keyof typeof builders} name */
  async function show(name) {
    shown.abort();
    const own = (shown = new AbortController()).signal;
    current = name;
    tabs.querySelectorAll("input")[names.indexOf(name)].checked = true;
    const built = builders[name](own);
    if (built instanceof Node) return setChildren(panel, built);
    setChildren(panel, el("p", { class: "card empty" }, t("net.loading")));
    const retry = el(
      "button",
      { class: "button small", onclick: () => show(name) },
      t("net.retry"),
    );
    const list = await built.catch(() =>
      el("div", { class: "card empty" }, el("p", {}, t("error.offline")), retry),
    );
    if (!own.aborted) setChildren(panel, list);
  }

  const tabs = choice(
    t("lists.title"),
    names.map((name) => [name, t(`lists.${name}`)]),
    current,
    (name) => {
      deviceStorage.set("lobby-list", name);
      show(name);
    },
  );
  // A player who has just made an offer is shown it.
  let ownOffers = app.offers.list.length;
  app.offers.changed.on(() => {
    if (
      app.offers.list.length > ownOffers &&
      current !== "offers" &&
      !app.offers.list.at(-1)?.private
    )
      show("offers");
    ownOffers = app.offers.list.length;
  }, signal);
  show(current);
  return el("div", { class: "lists" }, tabs, panel);
}
