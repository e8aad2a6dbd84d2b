"""Compares phys-sim with published cases and closed forms."""
