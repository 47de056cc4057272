"""Classifiers, regressors and the choice of rows to label."""
