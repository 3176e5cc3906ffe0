"""The papers' protocols and the photometric figures of docs/papers.md: python benchmarks/papers.py DATA [PARTS]"""

from itertools import permutations

import numpy as np
from scipy import ndimage

import suites
from anylight import Settings
from anylight.arrays import unit
from anylight.catalogue.sets import set_files
from anylight.evaluation import selection
from anylight.evaluation.run import ask, filled
from anylight.evaluation.selection import QUERY_LIGHTS, RIG, crops, four_way, texture_features
from anylight.evaluation.suite import Suite, read_suite
from anylight.imaging.colour import encode, to_grey, to_linear, to_srgb
from anylight.methods import cooccurrence, reciprocal
from anylight.methods.baselines import BASELINES
from anylight.methods.views import VIRTUAL
from anylight.progress import in_threads
from anylight.surface.camera import read_surface, studio
from anylight.surface.lights import Light, angle_between
from anylight.surface.render import Surface, from_distance, render
from anylight.surface.roughness import roughness
from anylight.surface.stereo import recover
from measuring import arguments, line, percent
from suites import shot

SETTINGS = Settings()
GLOSS, FARTHER = 0.15, 1.4
FILTERS = {
    "`reciprocal`": lambda grey: reciprocal.variances(grey, reciprocal.TILTS),
    **{
        f"`{each.name}`": lambda grey, each=each: reciprocal.bank_variances(each().filtered(grey))[None]
        for each in BASELINES
    },
}


def surfaces(count):
    """Evenly through the `test` split, in the order of its index."""
    paths = suites.scans(options.data)
    return [read_surface(paths[n]) for n in np.linspace(0, len(paths) - 1, count).astype(int)]


def filtering():
    """One picture a class at slant 45, tilt 30; twelve tilts at three slants; top-1 / top-3."""
    rng = np.random.default_rng(0)
    plain = [Surface(s.height, np.full_like(s.albedo, 0.4), s.normals) for s in surfaces(20)]
    halves = {"same": np.s_[:, :256], "different": np.s_[:, 256:]}
    stored = [studio(surface[halves["same"]], Light(30, 45), rng, gloss=0) for surface in plain]
    known = {name: unit(np.array([f(to_linear(to_grey(p))) for p in stored])) for name, f in FILTERS.items()}
    exemplars = [shot("exemplar", n, pixels) for n, pixels in enumerate(stored)]
    line("halves", "slant", *FILTERS, "`invariant`")
    with filled(Suite("", exemplars), SETTINGS) as catalogue:
        for half, slant in ((half, slant) for half in halves for slant in (45, 60, 75)):
            ranks, queries = {name: [] for name in FILTERS}, []
            for n, tilt in ((n, tilt) for n in range(20) for tilt in range(0, 360, 30)):
                if (half, slant, tilt) != ("same", 45, 30):
                    pixels = studio(plain[n][halves[half]], Light(tilt, slant), rng, gloss=0)
                    queries.append(shot("query", n, pixels))
                    for name, features in FILTERS.items():
                        alike = (known[name] @ unit(features(to_linear(to_grey(pixels)))).T).max(axis=(1, 2))
                        ranks[name].append((alike > alike[n]).sum())
            ours = [3 if o.rank is None else o.rank for o in ask(catalogue, Suite("", exemplars + queries))]
            line(
                half, slant, *(f"{percent(np.equal(r, 0))} / {percent(np.less(r, 3))}" for r in (*ranks.values(), ours))
            )


def rig(surface, light, rng, distance=1):
    pixels = studio(surface, light, rng, GLOSS)
    return pixels if distance == 1 else to_srgb(from_distance(to_linear(pixels), distance))


def set_shots(number, surface, rng):
    return [shot("set", number, rig(surface, light, rng), light) for light in RIG]


def nearest_view(references, training, testing, count=None):
    """Class and four-way tilt rates, after selecting among the first `count` features on other shots."""
    references, training, testing = (np.array(part)[..., :count] for part in (references, training, testing))
    chosen = selection.select(list(zip(references, training, strict=True)))
    views, queries = (cooccurrence.selected(np.concatenate(part), chosen) for part in (references, testing))
    labels, ways = np.divmod(((queries[:, None] - views) ** 2).sum(axis=2).argmin(axis=1), len(references[0]))
    truth = np.tile(np.repeat([four_way(light.tilt) for light in QUERY_LIGHTS], 9), len(references))
    return f"{percent(labels == np.repeat(np.arange(len(references)), 108))} / " + (
        percent(ways == truth) if ways.any() else "-"
    )


def query_crops(surface, rng, distance):
    return [(crop, light) for light in QUERY_LIGHTS for crop in crops(rig(surface, light, rng, distance))]


def virtual():
    """Nine 133 px crops under twelve tilts, at two distances; class / four-way tilt."""
    rng, scans = np.random.default_rng(0), [surface[:400, :400] for surface in surfaces(18)]
    models = [recover(to_linear(np.stack([rig(s, light, rng) for light in RIG])), RIG) for s in scans]
    line("distance", "features", "best case", "model-based", "naive", "naive, selected under one tilt")
    for distance in (1, FARTHER):
        training = [selection.crop_features(rig(s, light, rng, distance) for light in QUERY_LIGHTS) for s in scans]
        testing = [[texture_features(crop) for crop, _ in query_crops(s, rng, distance)] for s in scans]
        cases = [
            [[texture_features(rig(s, light, rng, distance)) for light in VIRTUAL] for s in scans],
            [selection.virtual_features(model.surface, model.reliable, distance) for model in models],
            [[texture_features(rig(s, RIG[0], rng, distance))] for s in scans],
        ]
        one_tilt = [np.tile(each[:3], (len(QUERY_LIGHTS), 1)) for each in training]
        for name, count in (("all", None), ("unsigned", cooccurrence.UNSIGNED)):
            rates = [nearest_view(case, training, testing, count) for case in cases]
            line(distance, name, *rates, nearest_view(cases[-1], one_tilt, testing, count))


def virtual_invariant():
    """The same protocol, through a catalogue with the default method."""
    rng, scans = np.random.default_rng(0), [surface[:400, :400] for surface in surfaces(18)]
    sets = [each for n, surface in enumerate(scans) for each in set_shots(n, surface, rng)]
    line("distance", "`invariant`")
    with filled(Suite("", sets), SETTINGS) as catalogue:
        for distance in (1, FARTHER):
            queries = [shot("query", n, *each) for n, s in enumerate(scans) for each in query_crops(s, rng, distance)]
            outcomes = ask(catalogue, Suite("", sets + queries))
            tilts = (
                o.result.light.tilt is not None and four_way(o.result.light.tilt) == four_way(o.query.tilt)
                for o in outcomes
            )
            line(distance, f"{percent(o.rank == 0 for o in outcomes)} / {percent(tilts)}")


def elsewhere():
    """Every `test` surface as a set, and as one exemplar; queries from its other half."""
    rng, scans = np.random.default_rng(0), [read_surface(path) for path in suites.scans(options.data)]
    sets = [each for n, surface in enumerate(scans) for each in set_shots(n, surface[:256, :256], rng)]
    lights = [(n, Light(rng.uniform(0, 360), rng.uniform(30, 70))) for n in range(len(scans)) for _ in range(6)]
    queries = [shot("query", n, rig(scans[n][-224:, -224:], light, rng), light) for n, light in lights]
    singles = [each._replace(role="exemplar") for each in sets[::4]]
    mixed = [each for each in sets if int(each.label) % 2] + singles[::2]
    for name, stored in {"sets": sets, "exemplars with their tilt": singles, "half of each": mixed}.items():
        with filled(suite := Suite("", stored + queries), SETTINGS) as catalogue:
            outcomes = ask(catalogue, suite)
        sides = [
            angle_between(o.result.light.tilt, o.query.tilt) < 90 for o in outcomes if o.result.light.period == 360
        ]
        wins = percent(int(o.result.matches[0].label) % 2 for o in outcomes)
        print(f"Another patch, {name}: top-1 {percent(o.rank == 0 for o in outcomes)}, odd classes win {wins}")
        print(f"  a side is claimed for {len(sides)} of {len(outcomes)}, and is right for {percent(sides)}")


def normals():
    def errors(surface):
        rng = np.random.default_rng(0)
        images = to_linear(np.stack([rig(surface, light, rng) for light in RIG]))
        plain = np.einsum("ik,khw->hwi", np.linalg.pinv([light.vector for light in RIG]), to_grey(images)) + 1e-9
        pair = recover(images, RIG).surface.normals, plain / np.linalg.norm(plain, axis=2, keepdims=True)
        return [np.degrees(np.arccos(np.clip((each * surface.normals).sum(axis=2), -1, 1))).mean() for each in pair]

    ours, plain = np.mean(list(in_threads(errors, surfaces(18), SETTINGS.threads, "normals")), axis=0)
    print(f"Mean normal error: {ours:.2f}°; plain least squares {plain:.2f}°")


def heights():
    """A flat matt finish with an Sq of one pixel, as 8-bit files: under distant lamps, and near ones with cards."""
    rng, lights = np.random.default_rng(0), [Light(tilt, 45) for tilt in (0, 90, 180, 270)]

    def file(light):
        return encode(to_srgb(light + 0.002 * rng.standard_normal(light.shape, np.float32)))

    line("size", "lamps", "correlation", "Sq", "memory, MB")
    for shape in ((500, 600), (2048, 2448), (4000, 4000)):
        height = ndimage.gaussian_filter(rng.standard_normal(shape, np.float32), 3)
        truth = Surface.from_height(height / height.std(), np.full((*shape, 1), 0.5, np.float32))
        down, right = np.indices(shape, np.float32) / shape[1] - 0.5
        near = [
            0.7 * (2.25 / ((right - x) ** 2 + (down + y) ** 2 + z**2)) ** 1.5
            for x, y, z in (1.5 * light.vector for light in lights)
        ]
        for name, fields in (("distant", [1] * 4), ("near, with cards", near)):
            images = [file(render(truth, light)[..., 0] * field) for light, field in zip(lights, fields, strict=True)]
            cards = [file(0.5 * field) for field in near] if fields is near else []
            files = set_files(images, *zip(*lights, strict=True), None, None, None, SETTINGS, cards)[0]
            files = files._replace(model_side=max(shape))
            found = files.read().source.recovery.surface.height
            alike = np.corrcoef(found.ravel(), height.ravel())[0, 1]
            line(f"{shape[1]} by {shape[0]}", name, f"{alike:.3f}", roughness(found).sq, files.memory() >> 20)


def order():
    """Each `rti` set with its lights in every wrong order, but for the half turn that cannot be seen."""
    suite = read_suite(options.data / "suites" / "rti.csv")
    for label in dict.fromkeys(each.label for each in suite.having("set")):
        shots, refused = sorted(suite.having("set", label), key=lambda each: each.tilt), []
        for turn in permutations(range(4)):
            if turn != (2, 3, 0, 1):
                angles = [shots[n].tilt for n in turn], [shots[n].slant for n in turn]
                files = set_files([each.file for each in shots], *angles, None, "srgb", None, SETTINGS)[0]
                refused.append(files.read().better_lights is not None)
        line(label, f"right order refused: {refused[0]}", f"{sum(refused[1:])} of {len(refused) - 1} wrong ones")


def rti():
    def cropped(image, rng):
        left, top = (rng.integers(extent - 132) for extent in image.size)
        return image.crop((left, top, left + 133, top + 133))

    whole = read_suite(options.data / "suites" / "rti.csv")
    with filled(whole, SETTINGS) as catalogue:
        for name, suite in (("whole frames", whole), ("133 px crops", suites.changed(whole, cropped))):
            outcomes = ask(catalogue, suite)
            errors = np.array([o.tilt_error for o in outcomes])
            slants = [abs(o.result.light.slant - o.query.slant) for o in outcomes if o.result.light.slant is not None]
            print(
                f"`rti`, {name}: top-1 {percent(o.rank == 0 for o in outcomes)}, "
                f"tilt within 45° {percent(errors <= 45)},"
            )
            print(f"  median tilt error {np.median(errors):.1f}°, median slant error {np.median(slants):.1f}°")


PARTS = {
    part.__name__: part for part in (filtering, virtual, virtual_invariant, elsewhere, normals, heights, order, rti)
}

if __name__ == "__main__":
    options = arguments(__doc__, PARTS)
    for name in options.parts:
        PARTS[name]()
