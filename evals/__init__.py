"""Measurements of the ranker, of the tools' speed, and of whole conversations."""
