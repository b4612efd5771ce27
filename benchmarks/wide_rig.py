"""The simulated figures of docs/geometry.md, through the whole pipeline.

usage: wide_rig.py [--seed N] [positions] [crowd] [artefacts] [faults] [calibration]
"""

import argparse
import logging
from dataclasses import replace

import numpy as np
from aligned_rig import Count, on, score, seeded

from ir_perception import Config, Pipeline
from ir_perception.calibration.aligned import SETS, fit_homographies
from ir_perception.calibration.flight import fit_flight
from ir_perception.calibration.wide import survey_flight
from ir_perception.geometry import Pose, Rig
from ir_perception.geometry.mapping import Homography
from ir_perception.geometry.pose import rotation_matrix, rotation_vector
from ir_perception.simulation import Fault, Scenario, Simulator
from ir_perception.simulation.recording import camera_info

WIDE = Scenario(rig="wide", kinds=("drone", "bird", "point"))
FUSED = "weights and votes"
CHI_SQUARE_95 = 7.81  # in three dimensions


def located(scenarios, sets, pose_error=False):
    """Pd and strays, each position's error and chi-square, and the share of the time in pairing and tracking."""
    count, errors, chi, times = Count(), [], [], []
    for scenario in scenarios:
        simulator, rng = Simulator(scenario), np.random.default_rng(scenario.seed)
        parameters = simulator.parameters()
        for name, sensor in simulator.sensors.items() if pose_error else ():
            pose = sensor.pose @ Pose(rotation_matrix(rng.normal(0, np.radians(0.05), 3)), rng.normal(0, 0.05, 3))
            parameters[name] |= {"position": pose.translation.tolist(), "orientation": list(pose.quaternion)}
        with Pipeline(Config.from_dict(parameters)) as pipeline:
            for index in range(sets):
                frames, truth = simulator.render(index)
                for frame in frames:
                    pipeline.rig.set_camera_info(frame.camera, camera_info(simulator.sensors[frame.camera].lens, frame))
                result = pipeline.process(frames)
                count.add(result, truth)
                times.append([result.timings[stage] / result.timings["total"] for stage in ("vote", "track")])
                for target in result.targets:
                    rows = [row for row in truth if any(on(view, row) for view in target.views)]
                    if rows and target.position:
                        steps = [[row[f"position_{axis}"] for axis in "xyz"] for row in rows] - np.array(
                            target.position
                        )
                        step = min(steps, key=np.linalg.norm)
                        errors.append(np.linalg.norm(step))
                        chi.append(step @ np.linalg.solve(np.reshape(target.covariance, (3, 3)), step))
    return count, np.array(errors), np.array(chi), np.median(times, 0)


def positions(seed):
    print("\n| rig | targets within 1 m | median, m | 90th percentile, m | inside the 95% ellipsoid |")
    hard = replace(WIDE, distortion=-0.3, free_running=True, jitter=0.001, speed=3)
    for title, scenario, off in (
        ("two cameras", replace(WIDE, cameras=2), False),
        ("three cameras", WIDE, False),
        ("three, with distortion, free-running, fast targets", hard, False),
        ("three, poses off by the default errors", WIDE, True),
    ):
        count, errors, chi, _ = located([replace(scenario, seed=seed + k) for k in range(12)], 30, off)
        within, (median, high) = (errors < 1).sum() / count.targets, np.percentile(errors, [50, 90])
        print(
            f"| {title} | {within:.1%} | {median:.2f} | {high:.2f} | {(chi < CHI_SQUARE_95).mean():.0%} |", flush=True
        )


def crowd(seed):
    print("\n| 50 targets | Pd / strays a set | with a position | over 10 m off | pairing's share | tracking's share |")
    for cameras in (2, 3):
        count, errors, _, shares = located(
            seeded(replace(WIDE, cameras=cameras, targets=50, kinds=("point",)), seed), 60
        )
        placed = len(errors) / count.targets
        print(
            f"| {cameras} cameras | {count} | {placed:.0%} | {(errors > 10).mean():.2%} | {shares[0]:.0%} | {shares[1]:.0%} |"
        )


def artefacts(seed):
    print("\nPd / strays a set\n| each camera has | one camera | three |")
    for kind in ("insects", "glints", "stuck_pixels"):
        scenarios = seeded(replace(WIDE, **{kind: 2}), seed)
        print(
            f"| 2 {kind} | "
            + " | ".join(str(score(scenarios, way, range(90), False)) for way in ("left", FUSED))
            + " |"
        )


def faults(seed):
    print("\nPd / strays a set, for dim targets\n| right camera | left camera alone | two cameras | three cameras |")
    for kind in (None, "dead", "blurred", "noisy", "occluded", "knocked"):
        dim = replace(WIDE, contrast=45, kinds=("point",), faults=(Fault("right", kind, 0.5),) if kind else ())
        runs = ((2, "left"), (2, FUSED), (3, FUSED))
        counts = [score(seeded(replace(dim, cameras=cameras), seed), way, range(60), False) for cameras, way in runs]
        print(f"| {kind or 'sound'} | " + " | ".join(map(str, counts)) + " |", flush=True)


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
        rig = Rig(Config.from_dict(simulator.parameters()))
        for name in scenario.names:
            rig.observe(name, scenario.width, scenario.height)
        aims = fit_flight(survey_flight(rig, (simulator.render(k)[0] for k in range(600))))
        for name, aim in aims.items():
            turn = np.degrees(np.linalg.norm(rotation_vector(aim.rotation.T @ simulator.sensors[name].pose.rotation)))
            turns.append((turn, 1000 * abs(aim.offset)))
    print(
        "wide, 20 s of flight, degrees and ms: median",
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
