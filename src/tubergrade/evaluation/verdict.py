"""The gate's verdict, as `champion.json` keeps it."""

from typing import Any

from tubergrade.reporting.tables import as_text, markdown

Verdict = dict[str, Any]  # its "objections", its "table", and the version that it was "against"


def describe(verdict: Verdict) -> str:
    """As Markdown. Figures are from validation unless they say test."""
    outcome = "The candidate was rejected:" if verdict["objections"] else "The candidate passed the gate."
    objections = "".join(f"- {as_text(objection)}\n" for objection in verdict["objections"])
    return f"## Candidate against version {verdict['against']}\n\n{markdown(verdict['table'])}\n{outcome}\n{objections}"
