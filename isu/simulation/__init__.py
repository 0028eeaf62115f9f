"""Simulated users, and what a dialogue system achieves with them."""

from isu.simulation.encounter import Encounter, Simulator
from isu.simulation.goals import Habits
from isu.simulation.trial import Trial, simulate

__all__ = ["Encounter", "Habits", "Simulator", "Trial", "simulate"]
