"""Simulated users, and what a dialogue system achieves with them."""

from isu.simulation.encounter import Simulator
from isu.simulation.goals import Habits
from isu.simulation.trial import simulate

__all__ = ["Habits", "Simulator", "simulate"]
