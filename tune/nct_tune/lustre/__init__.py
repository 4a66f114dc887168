"""Campaigns over Lustre's client settings and MPI-IO hints. See docs/lustre.md."""
