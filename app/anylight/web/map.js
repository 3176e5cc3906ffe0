// One of a set's maps, whole and large.
import { download, read } from "./api.js";
import { action, button, loaded, unavailable } from "./controls.js";
import { image } from "./pictures.js";
import { MAPS, mapOf } from "./surface.js";
import { h } from "./view.js";

const LARGE = 2048; // pixels along the long side

export function mapScreen({ id, path, state }) {
  const name = Object.keys(MAPS).find((each) => path.endsWith(each)) ?? "height";
  const record = read(`v1/samples/${Number(id)}`);
  if (record.error) return unavailable(record, "set");
  return loaded(record, (sample) => {
    const save = action(state, "download", (format) =>
      download(`v1/samples/${sample.id}/${name}`, `${sample.label} ${name}.${format}`, { format }));
    const map = mapOf(sample, name, LARGE);
    return [
      h("h1", `${MAPS[name]} of ${sample.label}`),
      h(".row",
        h("a.button", { href: `#/samples/${sample.id}` }, "Back to the set"),
        button("Download as PNG", () => save.start("png")),
        button("Download the values as TIFF", () => save.start("tiff"))),
      save.task.busy && h("p.soft", "Making the file at full size…"),
      save.outcome,
      loaded(map, () => image(map, MAPS[name], "whole")),
    ];
  });
}
