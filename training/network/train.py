"""Train the network on renders, from nothing or from a checkpoint. See docs/training.md."""

import argparse
from dataclasses import fields
from pathlib import Path

import torch

from network import loop, model, patterns, scans, teacher
from network.photographs import Photographer

REPORT_EVERY = 100  # steps


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("out", type=Path, help="the checkpoint to write")
    parser.add_argument("--start", type=Path, help="a checkpoint to continue from")
    parser.add_argument("--surfaces", type=Path, help="a folder of scans, of which the train ones are used")
    parser.add_argument("--scan-share", type=float, default=0.15, help="the share of materials based on a scan")
    parser.add_argument("--patterns", type=int, default=19968, help="how many to generate; each takes 1 MiB")
    parser.add_argument("--teacher", action="store_true", help=f"also learn from {teacher.NAME}, a download")
    parser.add_argument("--seed", type=int, default=0, help="of every random draw")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu", help="as torch names it")
    for setting in fields(loop.Recipe):
        flag = "--" + setting.name.replace("_", "-")
        parser.add_argument(flag, type=setting.type, default=setting.default, help=setting.metadata["help"])
    return parser


def _run(options: argparse.Namespace, recipe: loop.Recipe) -> None:
    network = (model.load(options.start) if options.start else model.Network()).to(memory_format=torch.channels_last)
    scanned = scans.read(options.surfaces) if options.surfaces else None
    resnet = teacher.download() if options.teacher else None
    photographer = Photographer(patterns.generate(options.patterns), scanned, options.scan_share)
    guide = None
    if resnet is not None:
        pictures = [photographer.pairs(recipe.batch).grey.flatten(0, 1) for _ in range(4)]
        guide = teacher.Teacher(resnet, torch.cat(pictures))
    for step, losses in enumerate(loop.train(network, photographer, recipe, guide), 1):
        if step % REPORT_EVERY == 0 or step == recipe.steps:
            print(f"step {step}:", ", ".join(f"{name} {loss:.3f}" for name, loss in losses.items()), flush=True)
            model.save(network, options.out)


def main(arguments: list[str] | None = None) -> None:
    parser = _parser()
    options = parser.parse_args(arguments)
    try:
        recipe = loop.Recipe(**{setting.name: getattr(options, setting.name) for setting in fields(loop.Recipe)})
    except ValueError as error:
        parser.error(str(error))
    options.out.parent.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(options.seed)
    with torch.device(options.device):
        _run(options, recipe)


if __name__ == "__main__":
    torch.set_float32_matmul_precision("high")
    torch.backends.cudnn.benchmark = True
    main()
