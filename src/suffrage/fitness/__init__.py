"""Scores, and the bitsets and compiled counting behind them."""
