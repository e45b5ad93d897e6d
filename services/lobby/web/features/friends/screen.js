/** @import { ScreenContext } from "../../app/screens.js" */
/** @import { Player } from "../../net/protocol.js" */
/** @import { Child } from "../../ui/dom.js" */
import { t } from "../../lib/i18n.js";
import { findPlayers, getBlocks, getFollows, getPrivacy, setPrivacy } from "../../net/friends.js";
import { choice } from "../../ui/choice.js";
import { el, setChildren, setText } from "../../ui/dom.js";
import { errorMessage, showError } from "../../ui/notices.js";
import { nameLink } from "../../ui/player.js";
import { showOwnRecords } from "../../ui/records-page.js";
import { listToggle } from "../relation/toggle.js";

/** @type {(player: Player, action: Child, detail?: string) => HTMLElement} */
const row = (player, action, detail) =>
  el(
    "li",
    { class: "listed friend" },
    el("div", {}, el("h3", {}, nameLink(player)), !!detail && el("small", {}, detail)),
    action,
  );

/** @type {(name: "find" | "following" | "blocked", ...content: Child[]) => HTMLElement} */
const section = (name, ...content) =>
  el(
    "section",
    { class: "card listing", "aria-labelledby": `${name}-title` },
    el("div", { class: "listing-head" }, el("h2", { id: `${name}-title` }, t(`friends.${name}`))),
    ...content,
  );

/**
 * Lets the player find others by name, look after their follows and blocks, and hide their status.
 * @param {ScreenContext} context
 */
export function screen(context) {
  showOwnRecords(context, async () => {
    const following = el("div");
    // A row stays after its player is unfollowed, so that a slip can be undone.
    async function drawFollowing() {
      const { players } = await getFollows();
      const rows = players.map(({ player, status }) =>
        row(player, listToggle("follows", player, true), t(`status.${status}`)),
      );
      setChildren(
        following,
        rows.length ? el("ul", {}, ...rows) : el("p", { class: "empty" }, t("friends.none")),
      );
    }
    const [{ players: blocked }, { hides_status }] = await Promise.all([
      getBlocks(),
      getPrivacy(),
      drawFollowing(),
    ]);
    return [
      el("div", { class: "records-head" }, el("h1", {}, t("friends.title"))),
      statusChoice(hides_status),
      section("find", ...search(context.app.account.player, drawFollowing)),
      section("following", following),
      blocked.length > 0 &&
        section(
          "blocked",
          el(
            "ul",
            {},
            ...blocked.map(({ player }) => row(player, listToggle("blocks", player, true))),
          ),
        ),
    ];
  });
}

/** @param {boolean} isHidden */
function statusChoice(isHidden) {
  const root = choice(
    t("friends.privacy"),
    [
      [false, t("friends.visible")],
      [true, t("friends.hidden")],
    ],
    isHidden,
    async (hides_status) => {
      await setPrivacy({ hides_status }).then(() => (isHidden = hides_status), showError);
      root.querySelectorAll("input")[Number(isHidden)].checked = true;
    },
  );
  return root;
}

/**
 * @param {Player | null} own
 * @param {() => unknown} changed
 */
function search(own, changed) {
  const name = el("input", {
    type: "text",
    id: "friend-name",
    autocomplete: "off",
    spellcheck: "false",
  });
  const found = el("ul");
  const status = el("p", { class: "empty", role: "status" });

  /** @param {Event} event */
  async function submit(event) {
    event.preventDefault();
    try {
      const [{ players }, follows] = await Promise.all([findPlayers(name.value), getFollows()]);
      const others = players.map(({ player }) => player).filter(({ id }) => id !== own?.id);
      const isFollowed = (/** @type {Player} */ { id }) =>
        follows.players.some(({ player }) => player.id === id);
      setChildren(
        found,
        ...others.map((player) =>
          row(player, listToggle("follows", player, isFollowed(player), { changed })),
        ),
      );
      setText(status, others.length ? "" : t("friends.notFound"));
    } catch (error) {
      setText(status, errorMessage(error));
    }
  }

  const field = el(
    "div",
    { class: "field" },
    name,
    el("button", { class: "button primary" }, t("friends.search")),
  );
  return [
    el(
      "form",
      { class: "friend-search", onsubmit: submit },
      el("label", { for: name.id }, t("friends.name")),
      field,
    ),
    found,
    status,
  ];
}
