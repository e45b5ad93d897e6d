import { NAMESPACE } from "./config.js";

/**
 * Opens a channel to this device's other tabs.
 * @template T
 * @param {string} name
 * @param {(message: T) => void} receive is called with what another tab sends
 * @returns {(message: T) => void} a function that sends to them all
 */
export function tabChannel(name, receive) {
  const channel = new BroadcastChannel(`${NAMESPACE}.${name}`);
  channel.onmessage = ({ data }) => receive(data);
  return (message) => channel.postMessage(message);
}
