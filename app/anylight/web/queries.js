// The pictures of recent searches. The browser keeps them for a day, so that a reload or Back finds them again.
import { sorted } from "./folders.js";
import { address, go, route } from "./router.js";
import { resource } from "./tasks.js";

const [MOST_KEPT, DAY_MS] = [20, 86_400_000];
const inMemory = new Map();

const done = (request) => new Promise((resolve, reject) => {
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});

/** Where the browser refuses storage, this gives nothing, and a search lasts until the page is left. */
async function withStore(work) {
  try {
    const opening = indexedDB.open("anylight");
    opening.onupgradeneeded = () => opening.result.createObjectStore("queries");
    return await work((await done(opening)).transaction("queries", "readwrite").objectStore("queries"));
  } catch {
    return null;
  }
}

/** A query's id is the time when it was made. */
async function dropOld(store) {
  const ids = await done(store.getAllKeys());
  store.delete(IDBKeyRange.upperBound(Math.max(Date.now() - DAY_MS, ids.at(-MOST_KEPT - 1) ?? 0)));
}

export function forgetQueries() {
  inMemory.clear();
  return withStore((store) => done(store.clear()));
}

/** A resource whose value is the query's files: none if they are gone. */
export function filesOf(id) {
  if (inMemory.has(id)) return { value: inMemory.get(id), busy: false };
  return resource(`query ${id}`, async () => (await withStore((store) => done(store.get(id)))) ?? []);
}

/** Search with these files as pictures of one material. The filters on the screen stay, but not its crop. */
export function searchWith(chosen) {
  const { pictures, sets } = sorted(chosen);
  const [id, files] = [Date.now(), [pictures, ...sets.map((set) => set.pictures)].flat()];
  if (!files.length) return go("#/search?nothing=found");
  inMemory.set(id, files);
  withStore((store) => store.put(files, id) && dropOld(store));
  const kept = route.name === "search" && route.id ? [...route.params.keys()].filter((name) => name !== "crop") : [];
  go(address(`#/search/${id}`, Object.fromEntries(kept.map((name) => [name, route.params.getAll(name)]))));
}

withStore(dropOld);
