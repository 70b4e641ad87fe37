"""Names that tell runs apart, by the settings in which they differ."""

import re
from collections import defaultdict
from collections.abc import Sequence

from core.experiment.overrides import as_text, setting_of
from core.experiment.section import flatten
from core.storage.manifest import Manifest

MOST_DIFFERENCES = 3
_BY_THE_CLOCK = re.compile(r"\d{4}-\d\d-\d\d-\d{6}-.*")  # as the window names a run


def given_name(manifest: Manifest) -> str:
    """Empty if it has only the window's."""
    return "" if _BY_THE_CLOCK.fullmatch(manifest.name) else manifest.name


def differences_of(manifests: Sequence[Manifest]) -> list[str]:
    """For each, the settings that someone chose and that another run of its experiment lacks."""
    values = [flatten(each.settings) | {"task": each.user_task} for each in manifests]
    firsts: dict[str, dict[str, object]] = {}  # by experiment, as is the next
    varying: defaultdict[str, set[str]] = defaultdict(set)
    for manifest, own in zip(manifests, values, strict=True):
        first = firsts.setdefault(manifest.experiment, own)
        varying[manifest.experiment] |= {k for k in own | first if own.get(k) != first.get(k)}

    texts = []
    for manifest, own in zip(manifests, values, strict=True):
        chosen = {*map(setting_of, manifest.origins.chosen), "task"} - {"agent"}
        chosen -= {"training.seed"} if manifest.name.endswith(f"seed {manifest.seed}") else set()
        differing = [
            f"{key}={as_text(value):.60}"
            for key, value in own.items()
            if key in chosen and key in varying[manifest.experiment] and value is not None
        ]
        rest = ["…"] * (len(differing) > MOST_DIFFERENCES)
        texts.append(", ".join(differing[:MOST_DIFFERENCES] + rest))
    return texts


def labels_of(manifests: Sequence[Manifest]) -> list[str]:
    """A name that a person gave stays, and one by the clock gives way to experiment and agent."""
    labels = []
    for manifest, differences in zip(manifests, differences_of(manifests), strict=True):
        if not (name := given_name(manifest)):
            name = f"{manifest.experiment}, {manifest.agent}"
        elif len({each.agent for each in manifests}) > 1 and manifest.agent not in name:
            name += f", {manifest.agent}"
        labels.append(f"{name}, {differences}" if differences and "=" not in name else name)
    return numbered(labels)


def numbered(labels: Sequence[str]) -> list[str]:
    """Those that occur more than once get numbers."""
    result: list[str] = []
    for label in labels:
        counted = (f"{label} ({count})" for count in range(1, 2 * len(labels) + 1))
        free = (each for each in counted if each not in {*result, *labels})
        result.append(next(free) if labels.count(label) > 1 else label)
    return result
