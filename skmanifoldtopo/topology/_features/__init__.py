"""Topology as features for scikit-learn."""
