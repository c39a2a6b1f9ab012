"""Checking, repairing, dividing and making data directories."""
