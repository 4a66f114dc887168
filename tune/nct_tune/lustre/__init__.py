"""Campaigns over Lustre's settings and MPI-IO hints. See docs/administrators/lustre.md."""
