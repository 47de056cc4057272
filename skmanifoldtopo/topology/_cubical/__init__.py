"""Persistence of the sublevel sets of lines, images and volumes."""
