"""A row of the speed table, in Markdown."""

from dataclasses import dataclass

HEADER = "| Measure | Vouch | Against | Vouch ÷ that | Target | Met |\n|---|---|---|---|---|---|"


@dataclass(frozen=True)
class Target:
    """For the ratio, unless it is `absolute`."""

    at_most: float | None = None
    at_least: float | None = None
    absolute: bool = False

    def met_by(self, figure: float) -> bool:
        return figure >= self.at_least if self.at_most is None else figure <= self.at_most


@dataclass(frozen=True)
class Row:
    measure: str
    unit: str
    vouch: float
    other: float | None
    target: Target | None = None
    against: str = "peer"

    def __str__(self) -> str:
        ratio = self.vouch / self.other if self.other else None
        other = "" if self.other is None else f"{self._shown(self.other)} ({self.against})"
        wanted = verdict = ""
        if target := self.target:
            word, limit = ("At least", target.at_least) if target.at_most is None else ("At most", target.at_most)
            wanted = f"{word} {self._shown(limit)}" if target.absolute else f"{word} {limit:.3g}x"
            if (figure := self.vouch if target.absolute else ratio) is not None:
                verdict = "Yes" if target.met_by(figure) else "**No**"
        cells = [
            self.measure,
            self._shown(self.vouch),
            other,
            "" if ratio is None else f"{ratio:.3f}x",
            wanted,
            verdict,
        ]
        return f"| {' | '.join(cells)} |"

    def _shown(self, figure: float) -> str:
        digits = {"s": 2, "ms": 1, "MB": 0, "": 3}[self.unit]
        return f"{figure:,.{digits}f} {self.unit}".strip()
