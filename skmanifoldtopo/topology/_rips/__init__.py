"""Persistence of the Vietoris-Rips filtration."""
