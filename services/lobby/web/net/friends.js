// Calls the API's routes for follows and blocks.

/** @import { FriendList, PlayerList, Privacy, Relation } from "./http.js" */
import { send } from "./api.js";
import { ownToken } from "./identity.js";

/** @type {() => Promise<FriendList>} */
export const getFollows = () => send("GET", "/me/follows", ownToken());

/** @type {() => Promise<PlayerList>} */
export const getBlocks = () => send("GET", "/me/blocks", ownToken());

/** @type {(id: string) => Promise<Relation>} */
export const getRelation = (id) => send("GET", `/me/relations/${id}`, ownToken());

/** @type {(name: string) => Promise<PlayerList>} */
export const findPlayers = (name) =>
  send("GET", `/players?name=${encodeURIComponent(name)}`, ownToken());

/** @type {(list: "follows" | "blocks", player: string, isListed: boolean) => Promise<void>} */
export const setListed = (list, player, isListed) =>
  isListed
    ? send("POST", `/me/${list}`, ownToken(), { player })
    : send("DELETE", `/me/${list}/${player}`, ownToken());

/** @type {() => Promise<Privacy>} */
export const getPrivacy = () => send("GET", "/me/privacy", ownToken());

/** @type {(privacy: Privacy) => Promise<void>} */
export const setPrivacy = (privacy) => send("PUT", "/me/privacy", ownToken(), privacy);
