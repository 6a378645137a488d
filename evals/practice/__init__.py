"""Self-play for the policy trainers."""

from .shopping import shopping_practice

__all__ = ["shopping_practice"]
