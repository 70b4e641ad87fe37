"""Colours and names, shared by the window and the exported figures."""

from typing import NamedTuple

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, PURPLE = "#0072b2", "#e69f00", "#009e73", "#cc79a7"
SKY, VERMILION, YELLOW, GREY = "#56b4e9", "#d55e00", "#c9b800", "#858b94"
SERIES = (BLUE, ORANGE, PURPLE, SKY, VERMILION, YELLOW)  # green is for the greedy policy
HEAT = "viridis"

TERMS = {
    "tick": ("time", GREY),
    "idle": ("idle", YELLOW),
    "damage_dealt": ("dealt", BLUE),
    "damage_taken": ("taken", VERMILION),
    "other_damage": ("other damage", "#2f4b4f"),
    "knock_back": ("knock-back", "#e377c2"),
    "kill": ("kill", GREEN),
    "win": ("win", SKY),
    "death": ("death", PURPLE),
    "progress": ("progress", "#7a5195"),
    "mission": ("mission", "#8c6d31"),
    "custom": ("custom", ORANGE),
}


def baseline_colour(agent: str) -> str:
    return {"human": PURPLE, "scripted": "#a0764b", "in Minecraft": VERMILION}.get(agent, GREY)


class Chart(NamedTuple):
    """A plot of metrics over training."""

    title: str
    unit: str
    metrics: dict[str, str]  # each with its name in the legend; empty if it is the only one


CHARTS = {
    "score": Chart("Score per episode", "Return (reward points)", {"return": ""}),
    "wins": Chart("Wins", "Episodes won (%)", {"wins": ""}),
    "losses": Chart("Losses", "Episodes lost (%)", {"deaths": "deaths", "timeouts": "time-outs"}),
    "damage": Chart(
        "Damage per episode", "Health points", {"damage_dealt": "dealt", "damage_taken": "taken"}
    ),
    "run_time": Chart(
        "Run time per episode",
        "Game time (s)",
        {"time_to_kill": "to kill", "time_survived": "survived"},
    ),
}
KILLS = Chart("Kills per episode", "Mobs killed", {"kills": ""})  # with one mob, that is the wins
