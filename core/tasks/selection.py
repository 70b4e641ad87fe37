"""Measures the features that `[task]` has chosen, running only the kernels that they need."""

from collections.abc import Callable, Sequence

import numpy as np

from core.experiment.experiment import Experiment
from core.records import Array, Floats, Indices
from core.tasks import bearing_features, combat_features
from core.tasks.catalogue import Feature
from core.tasks.combat_features import Briefing
from core.tasks.horde_features import new_ranking
from core.tasks.reflex import Reflex
from core.tasks.route import Route
from core.tasks.scene import Scene

# Undoing a scale leaves an error, which must not take a health of 11 across an edge at 11.
DECIMALS = 4
_COMBAT_COLUMNS = {name: column for column, name in enumerate(combat_features.NAMES)}


class Selection:
    def __init__(
        self,
        names: Sequence[str],
        own_names: Sequence[str],
        catalogue: dict[str, Feature],
        experiment: Experiment,
        reflex: Reflex,
        route: Route,
    ) -> None:
        self._width, self._reflex = len(names), reflex
        self._briefing = Briefing.of(experiment, route)
        x, z, _ = experiment.fight.start_area.centre
        self._centre = (float(x), float(z))
        chosen = list(enumerate(names))
        listed = [(at, catalogue[name]) for at, name in chosen if name in catalogue]
        # Each maps a column of the result to where it comes from.
        self._own = {at: own_names.index(name) for at, name in chosen if name not in catalogue}
        self._formulas = {at: each.formula for at, each in listed if each.formula}
        self._bearings = {
            at: bearing_features.NAMES.index(each.name) for at, each in listed if not each.formula
        }

    def measure(self, scene: Scene, arenas: Indices, own_features: Callable[[], Floats]) -> Floats:
        features = np.empty((len(arenas), self._width), np.float32)
        if self._own:
            features[:, list(self._own)] = own_features()[:, list(self._own.values())]
        if self._bearings:
            plain = np.zeros((len(arenas), len(bearing_features.NAMES)), np.float32)
            bearing_features.measure(scene, arenas, self._centre, new_ranking(), plain)
            features[:, list(self._bearings)] = plain[:, list(self._bearings.values())]
        if self._formulas:
            scaled = combat_features.of(scene, arenas, self._reflex, self._briefing)

            def read(name: str) -> Array:
                return scaled[:, _COMBAT_COLUMNS[name]]

            columns = np.array([formula(read) for formula in self._formulas.values()], np.float64)
            features[:, list(self._formulas)] = columns.round(DECIMALS).T
        return features
