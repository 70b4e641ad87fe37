"""The drafts that the editor can go back and forth between."""

from core.editing.draft import Draft

MOST_STEPS = 200


class History:
    def __init__(self, first: Draft) -> None:
        self.current = first
        self.undone: list[Draft] = []
        self.earlier: list[Draft] = []
        self._subject: object = None

    def add(self, draft: Draft, subject: object = None) -> None:
        """Changes in a row to one `subject`, as the keys typed into a field, are one step."""
        if subject is None or subject != self._subject:
            self.earlier = [*self.earlier[1 - MOST_STEPS :], self.current]
        self.current, self.undone, self._subject = draft, [], subject

    def undo(self) -> None:
        self._move(self.earlier, self.undone)

    def redo(self) -> None:
        self._move(self.undone, self.earlier)

    def _move(self, source: list[Draft], target: list[Draft]) -> None:
        if source:
            target.append(self.current)
            self.current, self._subject = source.pop(), None
