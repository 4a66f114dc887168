"""Compares MPIs and NCT on the patterns of real programs, through mpi-app-bench."""
