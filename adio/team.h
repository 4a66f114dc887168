/* The ranks of a file, as the team that layout/ works with. */
#ifndef NCT_ADIO_TEAM_H
#define NCT_ADIO_TEAM_H

#include "adio/file.h"
#include "layout/team.h"

struct nct_team nct_mpi_team(const struct nct_mpi_file *file);

#endif
