"""`ir-perception bench`."""

import json
import os
import platform
from pathlib import Path
from typing import Any, get_args

import click
from tqdm import tqdm

from ir_perception.benchmark.cases import MAIN, OTHERS, run_case
from ir_perception.benchmark.node import run_node
from ir_perception.benchmark.published import seconds_a_frame
from ir_perception.inference import BackendName

STAGES = ("prepare", "fuse", "normalise", "scout", "refine", "judge", "blobs", "vote", "track", "classify", "locate")


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the tables.")
@click.option("--quick", is_flag=True, help="Only the three 640x512 rigs and the node.")
@click.option("--seconds", default=2.0, type=click.FloatRange(0.1), help="For each case; the node gets five times it.")
@click.option("--model", default="fast", help="A shipped bundle, or a bundle's folder.")
@click.option("--backend", default="auto", type=click.Choice(get_args(BackendName)))
@click.option("--threads", default=0, type=click.IntRange(0), help="CPU threads for inference. 0: as the node.")
@click.option("--published", type=click.Path(path_type=Path), help="A bundle of the published network, if no torch.")
def bench(as_json: bool, quick: bool, seconds: float, published: Path | None, **settings: Any) -> None:
    """Measures speed and memory on simulated rigs, through the node, and beside the published network."""
    cases = MAIN if quick else MAIN + OTHERS
    rows = [run_case(case, settings, seconds) for case in tqdm(cases, unit="case", disable=None, leave=False)]
    yardstick = None if quick and not published else seconds_a_frame(published, settings["threads"])
    for row in rows:
        frames = row["cameras"] * row["width"] * row["height"] / (640 * 512)
        row["times_published"] = yardstick and yardstick * frames * row["sets_per_s"]
    report = {
        "machine": {"processor": platform.machine(), "cores": len(os.sched_getaffinity(0))},
        "published_ms_a_frame": yardstick and 1000 * yardstick,
        "pipeline": rows,
        "node": run_node(MAIN[0], settings, 5 * seconds),
    }
    click.echo(json.dumps(report, indent=2) if as_json else "\n".join(_lines(report)))


def _lines(report: dict[str, Any]) -> list[str]:
    rows, node, published = report["pipeline"], report["node"], report["published_ms_a_frame"]
    names = ["{rig} {cameras} x {width}x{height}, {targets} targets".format(**row).ljust(38) for row in rows]
    lines = [f"Simulated mono16 cameras; {report['machine']['cores']} cores; {rows[0]['backend']}", ""]
    lines.append(f"{'Pipeline':38}  sets/s  p50 ms  p99 ms  outside networks ms    MB  x published")
    for name, row in zip(names, rows, strict=True):
        figures = (
            "{sets_per_s:8.1f}{latency_p50_ms:8.1f}{latency_p99_ms:8.1f}{outside_networks_ms:21.1f}{memory_mb:6.0f}"
        )
        lines.append(name + figures.format(**row) + (f"{row['times_published']:13.0f}" if published else ""))
    lines += ["", f"{'Mean ms by stage':38}" + "".join(f"{stage:>10}" for stage in STAGES)]
    for name, row in zip(names, rows, strict=True):
        lines.append(name + "".join(f"{row['stages_ms'].get(stage, 0):10.2f}" for stage in STAGES))
    lines.append("")
    if published:
        lines.append(f"Published IDNA-UNet, network only, on ONNX Runtime: {published:.0f} ms a 640x512 frame.")
    else:
        lines.append("The published network was not timed: it needs --published, or torch and no --quick.")
    if node is None:
        return [*lines, "The node was not timed: source ROS 2 and this workspace first."]
    lines.append("Node, aligned 3 x 640x512 at 30 Hz: {sets_answered} of {sets_sent} sets answered.".format(**node))
    if node["sets_answered"]:
        lines.append(
            "  {sets_per_s:.1f} Hz; from publishing to receiving p50 {latency_p50_ms:.1f} ms, p99 {latency_p99_ms:.1f} "
            "ms; {memory_mb:.0f} MB; {cpu_percent:.0f}% of one core".format(**node)
        )
    return lines
