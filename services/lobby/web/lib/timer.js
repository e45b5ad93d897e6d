/**
 * Resolves after a time, or early if the signal is aborted.
 * @param {number} ms
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
export function sleep(ms, signal) {
  return new Promise((resolve) => {
    const timer = setTimeout(finish, signal.aborted ? 0 : ms);
    signal.addEventListener("abort", finish);
    function finish() {
      clearTimeout(timer);
      signal.removeEventListener("abort", finish);
      resolve();
    }
  });
}

/**
 * Returns a signal that is aborted after a time. Safari has `AbortSignal.timeout` only from 16 on.
 * @param {number} ms
 */
export function timeoutSignal(ms) {
  const controller = new AbortController();
  setTimeout(() => controller.abort(), ms);
  return controller.signal;
}

/**
 * Runs a task now, and again after each pause, until the signal is aborted. Runs never overlap.
 * @param {number} ms
 * @param {AbortSignal} signal
 * @param {() => unknown} task
 */
export async function repeat(ms, signal, task) {
  while (!signal.aborted) {
    await task();
    await sleep(ms, signal);
  }
}

/**
 * Like `repeat`, but skips the task while the tab is hidden, and runs it as soon as the tab is
 * shown.
 * @param {number} ms
 * @param {AbortSignal} signal
 * @param {() => unknown} task
 */
export function poll(ms, signal, task) {
  const run = () => document.hidden || task();
  document.addEventListener("visibilitychange", run, { signal });
  repeat(ms, signal, run);
}
