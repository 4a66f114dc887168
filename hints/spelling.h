/* Keys that are slips of the pen, as against those of a library that NCT has not heard of. */
#ifndef NCT_HINTS_SPELLING_H
#define NCT_HINTS_SPELLING_H

/*
 * Takes a key in lower case, and returns the one that it was probably meant to be. Returns NULL for
 * a key of NCT's or of an MPI's, and for one that is like none of those.
 */
const char *nct_key_meant(const char *key);

#endif
