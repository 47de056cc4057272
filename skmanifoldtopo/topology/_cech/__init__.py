"""Persistence of the Cech filtration, and nerves of balls."""
