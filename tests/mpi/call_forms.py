"""The names of MPI's data access calls, without MPI_File_."""

DIRECTIONS = ("read", "write")

INDEPENDENT = ("{}", "{}_at", "i{}", "i{}_at")
SHARED = ("{}_shared", "i{}_shared")
ORDERED = ("{}_ordered", "{}_ordered_begin")
COLLECTIVE = ("{}_all", "{}_at_all", "i{}_all", "i{}_at_all", "{}_all_begin", "{}_at_all_begin")


def calls(*forms):
    return [form.format(direction) for form in forms for direction in DIRECTIONS]


def direction_of(call):
    return "write" if "write" in call else "read"
