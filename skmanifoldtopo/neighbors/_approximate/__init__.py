"""Neighbours among many wide rows, found without measuring every pair."""
