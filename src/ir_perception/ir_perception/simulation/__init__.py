"""Renders a rig of thermal cameras, with the truth, for demos, tests and benchmarks."""

from ir_perception.simulation.scenario import Fault, Scenario
from ir_perception.simulation.simulator import Simulator, Truth

__all__ = ["Fault", "Scenario", "Simulator", "Truth"]
