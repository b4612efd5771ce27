"""The simulated figures of docs/geometry.md, through the whole pipeline.

usage: wide_rig.py [--seed N] [positions] [crowd] [artefacts] [faults] [calibration]
"""

import argparse
import logging
from dataclasses import replace

import numpy as np
from aligned_rig import SEEDS, Count, on, seeded

from ir_perception import Config, Pipeline
from ir_perception.calibration.aligned import SETS, fit_homographies
from ir_perception.calibration.flight import fit_flight
from ir_perception.calibration.wide import survey_flight
from ir_perception.geometry import Pose, Rig
from ir_perception.geometry.mapping import Homography
from ir_perception.geometry.pose import rotation_matrix, rotation_vector
from ir_perception.ros.stock import camera_info
from ir_perception.simulation import Fault, Scenario, Simulator

WIDE = Scenario(rig="wide", kinds=("drone", "bird", "point"))
DIM = 30.0  # counts, over noise of 5
CHI_SQUARE_95 = 7.81  # in three dimensions


def run(scenarios, sets, alone="", pose_error=False):
    """Each set's result and truth. `alone` names the one camera to use."""
    for scenario in scenarios:
        simulator, rng = Simulator(scenario), np.random.default_rng(scenario.seed)
        parameters = {"cameras": [alone]} if alone else simulator.parameters()
        for name, sensor in simulator.sensors.items() if pose_error else ():
            pose = sensor.pose @ Pose(rotation_matrix(rng.normal(0, np.radians(0.05), 3)), rng.normal(0, 0.05, 3))
            parameters[name] |= {"position": pose.translation.tolist(), "orientation": list(pose.quaternion)}
        with Pipeline(Config.from_dict(parameters | {"threads": 1})) as pipeline:
            for index in range(sets):
                frames, truth = simulator.render(index)
                frames = [frame for frame in frames if frame.camera in pipeline.cameras]
                for frame in frames:
                    pipeline.rig.set_camera_info(frame.camera, camera_info(simulator.sensors[frame.camera].lens, frame))
                yield pipeline.process(frames), truth


def located(results):
    """Pd and strays, each position's error and chi-square, and the share of the time in pairing and tracking."""
    count, errors, chi, times = Count(), [], [], []
    for result, truth in results:
        count.add(result, truth)
        times.append([result.timings.get(stage, 0) / result.timings["total"] for stage in ("vote", "track")])
        for target in result.targets:
            if target.position and (rows := shown(target, truth)):
                steps = [[row[f"position_{axis}"] for axis in "xyz"] for row in rows] - np.array(target.position)
                step = min(steps, key=np.linalg.norm)
                errors.append(np.linalg.norm(step))
                chi.append(step @ np.linalg.solve(np.reshape(target.covariance, (3, 3)), step))
    return count, np.array(errors), np.array(chi), np.median(times, 0)


def shown(target, truth):
    return [row for row in truth if any(on(view, row) for view in target.views)]


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def positions(seed):
    print("\n| rig | targets within 1 m | median, m | 90th percentile, m | inside the 95% ellipsoid |")
    hard = replace(WIDE, distortion=-0.3, free_running=True, jitter=0.001, speed=3)
    for title, scenario, off in (
        ("two cameras", replace(WIDE, cameras=2), False),
        ("three cameras", WIDE, False),
        ("three, with distortion, free-running, fast targets", hard, False),
        ("three, poses off by the default errors", WIDE, True),
    ):
        count, errors, chi, _ = located(run([replace(scenario, seed=seed + k) for k in range(8)], 25, pose_error=off))
        within, inside = (errors < 1).sum() / count.targets, (chi < CHI_SQUARE_95).mean()
        print_row(title, f"{within:.1%}", *np.percentile(errors, [50, 90]).round(2), f"{inside:.0%}")


def crowd(seed):
    print("\n| cameras | Pd / strays a set | with a position | over 10 m off | pairing's time | tracking's time |")
    for cameras in (2, 3):
        scenario = replace(WIDE, cameras=cameras, targets=50, kinds=("point",))
        count, errors, _, shares = located(run(seeded(scenario, seed)[:2], 45))
        print_row(cameras, count, *(f"{x:.1%}" for x in (len(errors) / count.targets, (errors > 10).mean(), *shares)))


def artefacts(seed):
    print("\n| cameras | strays a set | of them, where the views overlap |")
    for alone in ("left", ""):
        results = run(seeded(replace(WIDE, insects=2, glints=2, stuck_pixels=2), seed), 60, alone)
        strays = [target.views[0] for result, truth in results for target in result.targets if not shown(target, truth)]
        inner = [view for view in strays if abs(view.x - 320) < 200 and abs(view.y - 256) < 236]
        print_row(alone or "three", *(round(len(each) / (60 * SEEDS), 2) for each in (strays, inner)))


def faults(seed):
    print("\nPd / strays a set, for dim targets\n| right camera | two cameras | three cameras |")
    dim = replace(WIDE, contrast=DIM, kinds=("point",), targets=6)
    print_row("left alone", located(run(seeded(dim, seed)[:2], 45, "left"))[0], "")
    for kind in (None, "dead", "blurred", "noisy", "occluded", "knocked"):
        broken = replace(dim, faults=(Fault("right", kind, 0.3),) if kind else ())
        print_row(kind or "sound", *(located(run(seeded(replace(broken, cameras=n), seed)[:2], 45))[0] for n in (2, 3)))


def calibration(seed):
    corners, misses, turns = np.array([[0, 0], [639, 0], [0, 511], [639, 511]]), [], []
    for scenario in seeded(Scenario(misalignment=20, fixed_pattern=2), seed):
        simulator = Simulator(scenario)
        config = Config.from_dict(simulator.parameters())
        for name, found in fit_homographies(config, (simulator.render(k)[0] for k in range(SETS))).items():
            miss = Homography(found.matrix).to_reference(corners) - Rig(config).mapping(name).to_reference(corners)
            misses.append(np.linalg.norm(miss, axis=1).max())
    print(f"\naligned, worst corner: median {np.median(misses):.2f} px, at most {max(misses):.2f}")
    for scenario in seeded(replace(WIDE, free_running=True), seed):
        simulator = Simulator(scenario)
        rig = Rig(Config.from_dict(simulator.parameters() | {"threads": 1}))
        for name in scenario.names:
            rig.observe(name, scenario.width, scenario.height)
        aims = fit_flight(survey_flight(rig, (simulator.render(k)[0] for k in range(300))))
        for name, aim in aims.items():
            turn = np.degrees(np.linalg.norm(rotation_vector(aim.rotation.T @ simulator.sensors[name].pose.rotation)))
            turns.append((turn, 1000 * abs(aim.offset)))
    print(
        "wide, 10 s of flight, degrees and ms: median",
        np.median(turns, 0).round(3),
        "at most",
        np.max(turns, 0).round(3),
    )


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (positions, crowd, artefacts, faults, calibration)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--seed", type=int, default=9000, help="tune on others than the default")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    for part in options.parts:
        PARTS[part](options.seed)
