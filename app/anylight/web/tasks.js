// Work that takes time. A task is a plain object with `busy`, `value` and `error`, which screens show.
import { redraw } from "./view.js";

const MOST_KEPT = 500;
const cache = new Map(); // least recently used first

/** Do `work` as `task`, unless that is running already. */
export async function run(task, work) {
  if (task.busy) return;
  Object.assign(task, { busy: true, error: null });
  redraw();
  try {
    task.value = await work();
  } catch (error) {
    Object.assign(task, { value: null, error });
  }
  task.busy = false;
  redraw();
}

/** A task that loads when first asked for, and again when `version` changes. The old value stays meanwhile. */
export function resource(key, load, version = 0) {
  const task = cache.get(key) ?? { retry: () => (task.version = null) };
  cache.delete(key);
  cache.set(key, task);
  if (task.version !== version && !task.busy) {
    task.version = version;
    run(task, load);
  }
  return task;
}

/** Drop the resources that failed, and all but the `kept` most recently used. */
export function tidy(kept = MOST_KEPT) {
  for (const [key, { value, error }] of cache) {
    if (cache.size <= kept && !error) continue;
    cache.delete(key);
    if (value?.src) URL.revokeObjectURL(value.src);
  }
}
