"""The gate's verdict, as `champion.json` keeps it."""

from dataclasses import dataclass

from tubergrade.reporting.tables import as_text, markdown

Row = dict[str, object]


@dataclass(frozen=True)
class Verdict:
    objections: list[str]
    table: list[Row]
    against: int | None = None  # the champion's version; None for a first model
    key: str = ""  # a hash of all that it depends on

    def describe(self) -> str:
        """Put it into Markdown. Figures are from validation unless they say test."""
        title = f"Candidate against version {self.against}" if self.against else "The first candidate"
        table = f"{markdown(self.table)}\n" if self.table else ""
        outcome = "The candidate was rejected:" if self.objections else "The candidate passed the gate."
        objections = "".join(f"- {as_text(objection)}\n" for objection in self.objections)
        return f"## {title}\n\n{table}{outcome}\n{objections}"
