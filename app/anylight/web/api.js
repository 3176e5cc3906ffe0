// Calls to the service. Addresses are relative, so a path prefix needs no setting. The key travels only in a header.
import { address, pairs, route } from "./router.js";
import { resource, tidy } from "./tasks.js";
import { redraw } from "./view.js";
import { reworded } from "./words.js";

/** `role` is "full", "search" or "locked"; null until the service has been asked. */
export const access = { role: null, key: sessionStorage.getItem("key") ?? "" };
/** How many times this page has changed the catalogue. */
export const catalogue = { changes: 0 };
const waitingForKey = [];

function request(path, options = {}, key = access.key) {
  const headers = { ...options.headers, ...(key && { Authorization: `Bearer ${key}` }) };
  return fetch(path, { ...options, headers }).catch(() => {
    throw new Error("The service does not answer. Check that it is running, then try again.");
  });
}

async function refusal(response) {
  const { status, headers } = response;
  const { detail = `The service answered ${status}. Try again.` } = await response.json().catch(() => ({}));
  const tooMany = `There have been too many searches. Try again in ${headers.get("Retry-After") ?? 60} s.`;
  return Object.assign(new Error(status === 429 ? tooMany : reworded(detail)), { status });
}

/** What a key may do, found by a call that only the full key may make. */
export async function roleOf(key) {
  const response = await request("v1/rigs", {}, key);
  if (response.ok) return "full";
  if (response.status === 401) return "locked";
  if (response.status === 403 && key) return "search";
  throw await refusal(response);
}

export function useKey(key, role) {
  if (key) sessionStorage.setItem("key", key);
  else sessionStorage.removeItem("key");
  Object.assign(access, { key, role });
  tidy(0);
  for (const resume of waitingForKey.splice(0)) resume();
}

async function send(path, options = {}, tries = 3) {
  const { key } = access;
  const response = await request(path, options);
  if (response.ok) return response;
  if (response.status === 401) {
    if (key === access.key) {
      access.role = "locked";
      redraw();
      await new Promise((resume) => waitingForKey.push(resume));
    }
    return send(path, options, tries);
  }
  if (response.status !== 503 || !tries) throw await refusal(response);
  await new Promise((resume) => setTimeout(resume, 1000 * (response.headers.get("Retry-After") ?? 2)));
  return send(path, options, tries - 1);
}

export const get = async (path, fields) => (await send(address(path, fields))).json();
export const getBlob = async (path, fields) => (await send(address(path, fields))).blob();

/** Send a form with files. */
export async function post(path, fields) {
  const body = new FormData();
  for (const [name, value] of pairs(fields)) body.append(name, value);
  return (await send(path, { method: "POST", body })).json();
}

/** A `get` as a resource, which is fetched again on each visit and after each change. */
export function read(path, fields) {
  return resource(address(path, fields), () => get(path, fields), `${route.visit} ${catalogue.changes}`);
}

export async function change(method, path, value) {
  const json = value && { headers: { "Content-Type": "application/json" }, body: JSON.stringify(value) };
  const response = await send(path, { method, ...json });
  const answer = response.status === 204 ? null : await response.json();
  catalogue.changes += 1;
  return answer;
}

export async function download(path, name, fields) {
  const link = document.createElement("a");
  Object.assign(link, { href: URL.createObjectURL(await getBlob(path, fields)), download: name }).click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
