"""Campaigns over Lustre's client settings and MPI-IO hints. See docs/administrators/lustre.md."""
