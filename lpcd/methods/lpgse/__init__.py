"""LPGSE: community detection by link prediction and graph structure estimation (Mathematics 12(8), 1269, 2024)."""

from lpcd.methods.lpgse.method import LPGSE

__all__ = ["LPGSE"]
