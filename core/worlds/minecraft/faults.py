"""The ways in which a game lets us down."""


class Fault(Exception):
    """Costs at most the episode in progress. The link tries again."""


class Paused(Fault):
    def __init__(self) -> None:
        super().__init__("the game is paused, as by its Esc menu, or its server has stalled")


class WrongStart(Fault):
    """No attempt brought the fight to its start."""


class Busy(Fault):
    """The game is still starting, cleaning up, or playing another mission."""


class Unreachable(Fault):
    """Nothing answers at the game's address."""


class WrongVersion(Fault):
    def __init__(self, version: str) -> None:
        super().__init__(f"the game runs Malmo {version}")
        self.version = version
