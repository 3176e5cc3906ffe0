// Which of the chosen files are single pictures, which are sets, and which neither. The rules are `anylight add`'s.

export const SUFFIXES = `.jpg .jpeg .jpe .jfif .mpo .png .tif .tiff .btf .webp .avif .heic .heif .hif .jxl
  .jp2 .j2k .j2c .jpc .jpf .jpx .bmp .gif .tga .pbm .pgm .ppm .pnm`.split(/\s+/);
const SYSTEM = new RegExp(`^(${[
  /\..*|__macosx|lost\+found|system volume information|found\.\d{3}|thumbs\.db|desktop\.ini/,
  /\$recycle\.bin|recycle[rd]|[#@]recycle|recycle bin|network recycle bin|network trash folder|trashbox/,
  /temporary items|[#~]snapshot|@recently-snapshot|@(eadir|__thumb|transcode|sharebin|tmp)/,
].map((part) => part.source).join("|")})$`, "is");
// The folders of an RTIBuilder project.
const [EXPORTS, ASSEMBLY] = ["jpeg-exports", "assembly-files"];
const RTIBUILDER = [ASSEMBLY, "original-captures", "cropped-files", "finished-files"];

export const pathOf = (file) => file.droppedPath || file.webkitRelativePath || file.name;
export const folderOf = (file) => pathOf(file).split("/").at(-2) ?? "";
export const isLightFile = (file) => /\.lps?$/i.test(file.name);
const stem = (file) => file.name.replace(/\.[^.]*$/, "");
const hasSuffix = (file) => SUFFIXES.includes(file.name.slice(stem(file).length).toLowerCase());

const newFolder = (name) => ({ name, pictures: [], lightFiles: [], folders: new Map() });
const child = (folder, name) => [...folder.folders.values()].find((each) => each.name.toLowerCase() === name);
const allIn = (folder) => [folder.pictures, folder.lightFiles, ...[...folder.folders.values()].map(allIn)].flat();
const orAll = (files, wanted) => (files.some(wanted) ? files.filter(wanted) : files);

/** A file that was chosen by itself is tried whatever its name. */
function whySkipped(file) {
  const inner = pathOf(file).split("/").slice(1);
  if (file.unreadable) return "cannot be read";
  if (inner.some((name) => SYSTEM.test(name))) return "a hidden or system file";
  return inner.length && !hasSuffix(file) && !isLightFile(file) ? "not a picture" : null;
}

function tree(files) {
  const root = newFolder("");
  for (const file of files) {
    let folder = root;
    for (const name of pathOf(file).split("/").slice(0, -1)) {
      if (!folder.folders.has(name)) folder.folders.set(name, newFolder(name));
      folder = folder.folders.get(name);
    }
    folder[isLightFile(file) ? "lightFiles" : "pictures"].push(file);
  }
  return root;
}

/** Several light files remain only where nothing tells which is meant. */
function setOf(name, pictures, lightFiles) {
  const named = orAll(lightFiles, (file) => stem(file).toLowerCase() === name.toLowerCase());
  return { name, pictures, lightFiles: orAll(named, (file) => /\.lp$/i.test(file.name)) };
}

function projectLights(project) {
  const assembled = child(project, ASSEMBLY)?.lightFiles ?? [];
  // Cropping writes the same lights again, under a longer name.
  const first = orAll(assembled, (file) => assembled.every((other) => stem(other).startsWith(stem(file))));
  return [child(project, EXPORTS).lightFiles, first, project.lightFiles].find((files) => files.length) ?? [];
}

/** Gives `pictures`, `sets` of `{ name, pictures, lightFiles }`, and `skipped` as `{ path, why }`. */
export function sorted(files) {
  const found = { pictures: [], sets: [], skipped: [] };
  const skip = (some, why) => some.forEach((file) => found.skipped.push({ path: pathOf(file), why }));

  function walk(folder) {
    const { name, pictures, lightFiles } = folder;
    const [exports, parts] = [child(folder, EXPORTS), RTIBUILDER.map((part) => child(folder, part)).filter(Boolean)];
    const isProject = exports?.pictures.length && (lightFiles.length || parts.length);
    if (isProject) {
      const set = setOf(name, exports.pictures, projectLights(folder));
      const unused = [pictures, ...parts.map(allIn)].flat().filter((file) => !set.lightFiles.includes(file));
      found.sets.push(set);
      skip(unused, "another part of an RTIBuilder project");
    } else if (!lightFiles.length) found.pictures = found.pictures.concat(pictures);
    else if (pictures.length) found.sets.push(setOf(name, pictures, lightFiles));
    else skip(lightFiles, "a light file with no pictures beside it");
    for (const inner of folder.folders.values()) {
      if (!isProject || ![exports, ...parts].includes(inner)) walk(inner);
    }
  }

  for (const file of files) if (whySkipped(file)) skip([file], whySkipped(file));
  walk(tree(files.filter((file) => !whySkipped(file))));
  return found;
}
