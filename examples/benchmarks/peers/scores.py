"""What each side did in a work, and the tables that show it."""

from dataclasses import dataclass, field
from statistics import median

from delay import RATE, Latency
from throughput import Round

from harness import spread

# A field of Round, with its heading and its digits.
FIGURES = {
    "records_per_second": ("Records/s", 0),
    "cpu_microseconds": ("CPU per record, µs", 2),
    "peak_mb": ("Peak memory, MB", 0),
    "first_result_seconds": ("First result, s", 2),
}


@dataclass
class Score:
    side: str
    guarantee: str
    rounds: list[Round] = field(default_factory=list)
    latency: Latency | None = None
    failures: list[str] = field(default_factory=list)

    def values(self, figure: str) -> list[float]:
        return [getattr(each, figure) for each in self.rounds]

    def percentiles(self) -> list[float | None]:
        return [self.latency.p50_ms, self.latency.p99_ms] if self.latency else [None, None]


def report(work: str, records: int, scores: list[Score]) -> str:
    parts = [f"### {work}", f"{records:,} records; latency at {RATE:,} a second.", figures(scores)]
    ours = next((score for score in scores if score.side == "topohost"), None)
    peers = [score for score in scores if not score.side.startswith("topohost")]
    if ours and peers:
        parts += ["Each peer's cost, as a multiple of topohost's:", ratios(ours, peers)]
    parts += [
        f"{score.side} had too few commits in {short} of its rounds, whose rates include start-up."
        for score in scores
        if (short := sum(score.values("includes_start_up")))
    ]
    parts += [f"{score.side} failed: {cause}" for score in scores for cause in score.failures]
    return "\n\n".join(parts) + "\n"


def figures(scores: list[Score]) -> str:
    headings = [heading for heading, _ in FIGURES.values()]
    rows = [["Side", "Guarantee", "Rounds", *headings, "p50, ms", "p99, ms"]]
    for score in scores:
        cells = [cell(score.values(figure), digits) for figure, (_, digits) in FIGURES.items()]
        cells += ["" if ms is None else f"{ms:,.1f}" for ms in score.percentiles()]
        rows.append([score.side, score.guarantee, str(len(score.rounds) or ""), *cells])
    return table(rows)


def ratios(ours: Score, peers: list[Score]) -> str:
    rows = [["Peer", "Time per record", "CPU", "Peak memory", "First result", "p50", "p99"]]
    for peer in peers:
        rate, *costs = FIGURES
        cells = [ratio(ours.values(rate), peer.values(rate))]
        cells += [ratio(peer.values(cost), ours.values(cost)) for cost in costs]
        waits = zip(peer.percentiles(), ours.percentiles(), strict=True)
        rows.append([peer.side, *cells, *(f"{a / b:.2f}" if a and b else "" for a, b in waits)])
    return table(rows)


def ratio(above: list[float], below: list[float]) -> str:
    """Compare only the rounds that both sides had, since a machine's speed drifts."""
    each = [a / b for a, b in zip(above, below, strict=False)]
    return f"{median(each):.2f}" if each else ""


def cell(values: list[float], digits: int) -> str:
    rounded = [float(f"{value:.3g}") for value in values]
    if len(rounded) > 1:
        return spread(rounded, digits)
    return f"{rounded[0]:,.{digits}f}" if rounded else ""


def table(rows: list[list[str]]) -> str:
    heading, *body = (f"| {' | '.join(row)} |" for row in rows)
    return "\n".join([heading, "|" + "---|" * len(rows[0]), *body])
