"""A task's description as one value, which is stored with each run and policy."""

from pydantic import BaseModel


class ActionSpec(BaseModel, frozen=True):
    name: str
    controls: dict[str, float] | None = None


class TaskSpec(BaseModel, frozen=True):
    """None stands for what a file of format 1 does not say."""

    actions: list[ActionSpec]
    features: dict[str, float | None]  # in order, each with its usual size
    bins: dict[str, list[float]] | None = None  # the edges that cut features into a table's states
    faces_mob: bool | None = None
    rewards: dict[str, float] | None = None  # the weight of each term

    @property
    def action_names(self) -> tuple[str, ...]:
        return tuple(action.name for action in self.actions)

    def conflicts(self, other: "TaskSpec") -> list[str]:
        """The parts that differ so that a policy's numbers would mean something else in `other`."""
        same_features = list(self.features) == list(other.features) and all(
            size in (None, other.features[name]) for name, size in self.features.items()
        )
        same_actions = self.action_names == other.action_names and all(
            ours.controls in (None, theirs.controls)
            for ours, theirs in zip(self.actions, other.actions, strict=True)
        )
        same_bins = self.bins is None or [*self.bins.items()] == [*(other.bins or {}).items()]
        same = {
            "features": same_features,
            "actions": same_actions and self.faces_mob in (None, other.faces_mob),
            "bins": same_bins or not same_features,  # one cause is enough
        }
        return [part for part, is_same in same.items() if not is_same]
