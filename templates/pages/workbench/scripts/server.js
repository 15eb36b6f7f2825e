// Requests to the server.

const STOPPED = "The workbench has stopped. Your text is kept in this browser: start rulegen serve again to go on, or use Download.";
const RESTARTED = "The workbench was started again. Open its new address, where your text will be waiting.";

/** An error has `isOffline` if the server could not be reached at all. */
export async function ask(path, body = {}) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, request).catch(() => null);
  if (!response || response.status === 403) throw Object.assign(new Error(response ? RESTARTED : STOPPED), { isOffline: true });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}
