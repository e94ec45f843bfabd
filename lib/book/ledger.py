"""The claims beside their results, gathered from the executed notebooks."""

import csv
import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from lib.claims import PAYLOAD_KEY, Claim, Result


@dataclass(frozen=True)
class Entry:
    """A claim and everything that its chapter computed for it, which should be one result."""

    claim: Claim
    results: tuple[Result, ...]

    @property
    def computed(self) -> str:
        return self.results[0].show(self.claim) if self.results else "not computed"

    @property
    def rule(self) -> str:
        return self.claim.rule(self.results[0].se if self.results else 0.0)

    @property
    def fault(self) -> str | None:
        """Why the claim does not stand, or None if it does."""
        if len(self.results) != 1:
            times = f"{len(self.results)} times" if self.results else "nowhere"
            return f"is computed {times} in chapter {self.claim.chapter!r}, and should be once"
        (result,) = self.results
        if not self.claim.holds(result.value, result.se):
            return f"differs: computed {result.value:.10g}, expected {self.rule}"
        return None


def read_results(notebook: Path) -> Iterator[Result]:
    """The payloads that `lib.claims.check` left in an executed notebook."""
    for cell in json.loads(notebook.read_text(encoding="utf-8"))["cells"]:
        for output in cell.get("outputs", ()):
            if payload := output.get("metadata", {}).get(PAYLOAD_KEY):
                yield Result(payload["id"], float(payload["value"]), float(payload["se"]))


def gather(claims: Collection[Claim], executed: Path) -> dict[str, Entry]:
    """Match each claim with the results in its chapter's notebook, in the folder `executed`."""
    results = {path.stem: list(read_results(path)) for path in executed.glob("*.ipynb")}
    return {
        claim.id: Entry(claim, tuple(r for r in results.get(claim.chapter, ()) if r.id == claim.id))
        for claim in claims
    }


def write_csv(entries: Collection[Entry], path: Path) -> None:
    """Write the claims table, so that two builds can be compared."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "chapter", "computed", "expected", "published", "holds"])
        for entry in sorted(entries, key=lambda entry: entry.claim.id):
            claim = entry.claim
            figures = [entry.computed, entry.rule, claim.published]
            writer.writerow([claim.id, claim.chapter, *figures, entry.fault is None])
