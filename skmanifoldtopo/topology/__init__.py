"""Persistence, nerves, Betti numbers and features made from them."""
