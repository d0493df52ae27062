"""The results, and their forms as Markdown and JSON."""

import json
from dataclasses import asdict, dataclass, field


@dataclass(frozen=True)
class Target:
    text: str
    met: bool


@dataclass
class Result:
    """One measurement of mview and its peers. A lower figure is better."""

    title: str
    unit: str = ""
    figures: dict[str, float] = field(default_factory=dict)  # mview's comes first
    target: Target | None = None
    note: str = ""
    failure: str = ""

    @property
    def own(self) -> float:
        return next(iter(self.figures.values()))

    @property
    def ratio(self) -> float | None:
        """The best peer's figure over mview's."""
        peers = list(self.figures.values())[1:]
        return min(peers) / self.own if peers and self.own else None

    def at_least(self, times: float | None) -> None:
        if times:
            self.target = Target(f"{times:g}x", (self.ratio or 0) >= times)

    def within(self, times: float) -> None:
        self.target = Target(f"within {times:g}x", (self.ratio or 0) * times >= 1)

    def under(self, limit: float) -> None:
        self.target = Target(f"under {limit:g} {self.unit}", self.own < limit)


Tables = dict[str, list[Result]]


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}".rstrip(".")


def _verdict(result: Result) -> str:
    if result.failure:
        return f"**failed**: {result.failure}"
    if not result.target:
        return ""
    return f"{result.target.text}: {'met' if result.target.met else '**missed**'}"


def _ratio(result: Result) -> str:
    return "" if result.ratio is None else f"{number(result.ratio)}x"


def line(result: Result) -> str:
    figures = ", ".join(f"{name} {number(value)}" for name, value in result.figures.items())
    parts = [f"{figures} {result.unit}".strip(), _ratio(result), _verdict(result), result.note]
    return f"{result.title}: " + "; ".join(part for part in parts if part)


def _cell(text: str) -> str:
    return " ".join(text.replace("|", "\\|").split())


def _table(results: list[Result]) -> list[str]:
    columns = {"": [result.title for result in results], "unit": [r.unit for r in results]}
    for name in dict.fromkeys(name for result in results for name in result.figures):
        columns[name] = [number(r.figures[name]) if name in r.figures else "" for r in results]
    columns["ratio"] = [_ratio(result) for result in results]
    columns["target"] = [_verdict(result) for result in results]
    columns["note"] = [result.note for result in results]
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    rows = [tuple(columns), ("---",) * len(columns), *zip(*columns.values())]
    return ["| " + " | ".join(map(_cell, row)) + " |" for row in rows]


def as_markdown(setting: dict[str, str], tables: Tables) -> str:
    lines = [f"- {name}: {value}" for name, value in setting.items()]
    lines += ["", "Figures are medians. A ratio is the best peer's figure over mview's."]
    for title, results in tables.items():
        lines += ["", f"### {title}", "", *_table(results)]
    return "\n".join(lines) + "\n"


def as_json(setting: dict[str, str], tables: Tables) -> str:
    results = {
        title: [asdict(result) | {"ratio": result.ratio} for result in results]
        for title, results in tables.items()
    }
    return json.dumps({"setting": setting, "tables": results}, indent=1) + "\n"
