"""One student's result for one set: the hidden tests' points joined with the instructor's marks."""

from dataclasses import dataclass

from booktools.homework.marks import MarkSheet
from booktools.homework.score import Outcome
from booktools.homework.sources import ProblemSet, digest, key, number, points
from booktools.homework.text import as_text

FORMAT = 1  # of grades.csv: a later release may add columns, but not change what these mean


@dataclass(frozen=True)
class Item:
    """One cell that carries points. `score` is None while it awaits the instructor."""

    key: str
    written: bool
    score: float | None
    out_of: float
    reason: str
    comment: str


@dataclass(frozen=True)
class Report:
    student: str
    source: ProblemSet
    outcome: Outcome
    items: list[Item]
    notes: list[str]

    @property
    def score(self) -> float:
        return sum(item.score or 0 for item in self.items)

    @property
    def max_score(self) -> float:
        return sum(item.out_of for item in self.items)

    @property
    def awaiting(self) -> float:
        return sum(item.out_of for item in self.items if item.score is None)

    def row(self) -> dict[str, str]:
        """The line of grades.csv."""
        automatic = [item for item in self.items if not item.written]
        return {
            "student_id": as_text(self.student),
            "assignment": as_text(self.source.name),
            "score": f"{self.score:g}",
            "max_score": f"{self.max_score:g}",
            "automatic_score": f"{sum(item.score or 0 for item in automatic):g}",
            "automatic_max": f"{sum(item.out_of for item in automatic):g}",
            "points_awaiting": f"{self.awaiting:g}",
            "status": "awaiting instructor" if self.awaiting else self.outcome.status,
            "notes": as_text(" ".join(self.notes)),
            "format": str(FORMAT),
        }


def report(
    student: str, classmates: list[str], source: ProblemSet, outcome: Outcome, sheet: MarkSheet
) -> Report:
    """Score each item. The instructor's mark wins, and a written answer gets a row to hold one."""
    items, notes = [], list(outcome.notes)
    for cell in source.graded:
        name, written, out_of = key(cell), cell.cell_type != "code", points(cell)
        place = (student, classmates, source.name, name)
        score: float | None = outcome.scores.get(name, 0.0)
        reason = outcome.reasons.get(name, "No answer was found.")
        answer_id = ""
        if answer := outcome.written.get(name):
            score, reason = None, "Awaiting the instructor."
            answer_id = "a" + digest(*answer.split())[:8]  # the letter stops it becoming a number
            fields = {"out_of": f"{out_of:g}", "answer": answer, "answer_id": answer_id}
            sheet.offer(*place, fields)
        mark = sheet.mark(*place, out_of)
        if mark and mark.points is not None:
            if mark.answer_id in ("", answer_id):
                score, reason = mark.points, "Marked by the instructor."
            else:
                notes.append(
                    f"The written answer to {number(name)} has changed since it was marked, "
                    "and that mark is not counted until its answer_id is emptied."
                )
        items.append(Item(name, written, score, out_of, reason, mark.comment if mark else ""))
    return Report(student, source, outcome, items, notes)
