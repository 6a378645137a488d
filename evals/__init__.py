"""Measurements of the ranker, of the tools' speed, and of dialogues with simulated shoppers."""
