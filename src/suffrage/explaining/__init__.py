"""Saying why a row got its class: its points, its reasons and the tables of rules."""
