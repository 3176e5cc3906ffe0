// Calls to the service. Addresses are relative, so a path prefix needs no setting. The key travels only in a header.
import { ask, field, h } from "./dom.js";

let asking = null;

async function askForKey() {
  const input = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const help = h("p.soft", {}, "It was shown when the service first started, or set as ANYLIGHT_API_KEY.");
  const given = await ask("This service needs a key", [help, field("Key", input)], "Use this key");
  if (given) sessionStorage.setItem("key", input.value.trim().replace(/[^ -~]/g, ""));
  asking = null;
  return given;
}

async function send(path, options = {}, tries = 3) {
  const key = sessionStorage.getItem("key");
  const headers = { ...options.headers, ...(key && { Authorization: `Bearer ${key}` }) };
  const response = await fetch(path, { ...options, headers }).catch(() => {
    throw new Error("The service does not answer. Check that it is running, then try again.");
  });
  if (response.ok) return response;
  if (response.status === 401 && (key !== sessionStorage.getItem("key") || (await (asking ??= askForKey())))) {
    return send(path, options);
  }
  if (response.status === 503 && tries) {
    await new Promise((resolve) => setTimeout(resolve, 1000 * (response.headers.get("Retry-After") ?? 2)));
    return send(path, options, tries - 1);
  }
  const problem = await response.json().catch(() => ({}));
  throw new Error(problem.detail ?? `The service answered ${response.status}. Try again.`);
}

export const get = async (path, query = {}) => (await send(`${path}?${new URLSearchParams(query)}`)).json();
export const remove = (path) => send(path, { method: "DELETE" });

export async function write(method, path, value) {
  return (await send(path, { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(value) })).json();
}

export async function post(path, fields) {
  const body = new FormData();
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values].flat()) if (value != null) body.append(name, value);
  }
  return (await send(path, { method: "POST", body })).json();
}

/** Point an image at a blob, and let the blob go once it is shown. */
async function display(image, blob) {
  image.src = URL.createObjectURL(blob);
  const address = image.src;
  await image.decode().finally(() => URL.revokeObjectURL(address));
}

export const load = async (image, path) => display(image, await (await send(path)).blob());

export function picture(sampleId, name = "thumbnail", alt = "") {
  const image = h("img.square", { alt });
  load(image, `v1/samples/${sampleId}/${name}`).catch(() => (image.alt = "This picture could not be loaded"));
  return image;
}

/** Show a user's file, through the service if the browser cannot read it. Gives its size as displayed. */
export async function preview(image, file) {
  try {
    await display(image, file);
    return { width: image.naturalWidth, height: image.naturalHeight };
  } catch {
    const shown = await post("v1/preview", { image: file });
    image.src = shown.picture;
    return shown;
  }
}

export async function download(path, name) {
  const link = h("a", { href: URL.createObjectURL(await (await send(path)).blob()), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
