// Uploads. They go on whichever screen is shown, and those that fail wait to be tried again.
import { catalogue, post } from "./api.js";
import { button, list } from "./controls.js";
import { pathOf } from "./folders.js";
import { reveal } from "./router.js";
import { run } from "./tasks.js";
import { h } from "./view.js";
import { count, plural, reworded } from "./words.js";

const LANES = 3;
let jobs = []; // tasks with a `title`, and `send`, which gives the added sample
let round = 0;
let cutOff = Number(sessionStorage.getItem("unsent")); // by a reload: a phone gives no warning

const isWaiting = (job) => !job.busy && !job.value && !job.error;
const isOver = (job) => !job.busy && !isWaiting(job);
export const unsent = () => jobs.filter((job) => !job.value).length;

function pump() {
  sessionStorage.setItem("unsent", unsent());
  const free = LANES - jobs.filter((job) => job.busy).length;
  for (const job of jobs.filter(isWaiting).slice(0, free)) {
    run(job, job.send).then(() => {
      if (jobs.every(isOver)) catalogue.changes += 1;
      pump();
    });
  }
}

export function enqueue(more) {
  [jobs, round, cutOff] = [jobs.concat(more), round + 1, 0];
  pump();
}

export function pictureJob(file, fields) {
  return { title: pathOf(file), send: () => post("v1/exemplars", { image: file, ...fields }) };
}

export function withdraw(unwanted) {
  for (const job of jobs) job.withdrawn = !job.busy && unwanted(job);
  jobs = jobs.filter((job) => !job.withdrawn);
  pump();
}

function retry(failed) {
  for (const job of failed) job.error = null;
  pump();
}

function summary() {
  const number = (wanted) => count(jobs.filter(wanted).length);
  return `${number(isOver)} of ${count(jobs.length)} done: ${number((job) => job.value?.created)} added, `
    + `${number((job) => job.value?.created === false)} already there, ${number((job) => job.error)} failed`;
}

function line({ title, value: sample, error }) {
  if (error) {
    // The title has the file's name already, and a set's own form offers the lights that fit.
    const cause = error.message.replace(`${title.split("/").at(-1)}: `, "").replace(/ The slopes make .*/, "");
    return h("li", h("b.failed", "failed"), ` ${title}: ${cause}`);
  }
  const href = sample.kind === "set" ? `#/samples/${sample.id}` : `#/materials/${sample.class_id}`;
  return h("li",
    sample.created ? h("b.added", "added") : h("b", "already there"), ` ${title} in `, h("a", { href }, sample.label),
    sample.warnings.map((text) => h("small", reworded(text))));
}

function cutOffNotice() {
  return h(".notice",
    h("p", `The page was closed with ${plural(cutOff, "upload")} not done. `,
      "Choose the same files again: those that arrived are not added twice."),
    button("Dismiss", () => enqueue([])));
}

export function queueCard() {
  if (cutOff) return cutOffNotice();
  if (!jobs.length) return null;
  const [over, failed] = [jobs.filter(isOver), jobs.filter((job) => job.error)];
  const listed = [...failed, ...over.filter((job) => job.value).reverse()];
  return h("section.card.stack.snug", { key: `round ${round}`, mounted: reveal },
    h("h2", "Uploads"),
    h("p", { role: "status" }, summary()),
    h("progress", { max: jobs.length, value: over.length, "aria-label": "Uploads done" }),
    over.length > 0 && list("Results", listed, line),
    h(".row",
      failed.length > 0 && button("Try the failed again", () => retry(failed)),
      jobs.some(isWaiting) && button("Stop", () => withdraw(isWaiting)),
      over.length === jobs.length && button("Clear the list", () => withdraw(isOver))));
}

/** For the other screens. */
export function queueBanner() {
  const [over, failed] = [jobs.filter(isOver).length, jobs.filter((job) => job.error).length];
  const parts = [
    cutOff && `${plural(cutOff, "upload")} cut off`,
    over < jobs.length && `Adding: ${count(over)} of ${count(jobs.length)} done`,
    failed && `${plural(failed, "upload")} failed`,
  ].filter(Boolean);
  return parts.length > 0 && h("a.banner", { href: "#/add" }, parts.join(" · "));
}
