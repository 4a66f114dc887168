/* What the parts of a report share: the figures of one file, and their sums over a job. */
#ifndef NCT_ADIO_REPORT_SUMMARY_H
#define NCT_ADIO_REPORT_SUMMARY_H

#include "adio/file/access.h"

/* One file, summed over its ranks. Only its rank 0 has this. */
struct nct_report {
    const struct nct_mpi_file *file;
    struct nct_description store;
    const char *method;
    const char *reason; /* why the file is not served, or its writes are exact; or NULL */
    const char *advice; /* on exact writes, or NULL */
    bool lacks_ranks;   /* of the job */
    int64_t count[2][NCT_COUNTERS];
    struct nct_mpi_record sum[2];
    struct nct_mpi_collective_record collective[2];
    int64_t slowest[2]; /* the nanoseconds of the rank with the most */
};

enum nct_remedy {
    NCT_REMEDY_HOLD,
    NCT_REMEDY_SIEVE,
    NCT_REMEDY_ALLOW_EXCHANGE,
    NCT_REMEDY_SPARE_EXCHANGE,
    NCT_REMEDIES
};

/* Many files. Processes share it, so it holds no pointer. */
struct nct_totals {
    int64_t files, unserved_files;
    bool may_be_partial; /* not all ranks had some file, so other nodes may have others */
    struct nct_total {
        int64_t count[NCT_COUNTERS];
        int64_t nanoseconds, exchange_nanoseconds;
        int64_t pieces, skipped_bytes;
    } directions[2];
    int64_t curable[NCT_REMEDIES]; /* the nanoseconds of the calls that each would help */
    int64_t slowest_nanoseconds;
    char slowest_path[256];
};

/* ---- verdict.c ---- */

/* How many files are printed in full before the verdict. */
enum { NCT_FILES_SHOWN = 3 };

void nct_verdict_add(struct nct_totals *job, const struct nct_report *report);
void nct_verdict_print(const struct nct_totals *job);

/* ---- tally.c ---- */

/* Counts a file for the verdict, if one was asked for. Returns whether to print it in full too. */
bool nct_tally_file(const struct nct_report *report);

#endif
