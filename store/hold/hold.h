/* The hold: the write buffer that nct_hold_size asks for, over a store with tiles. */
#ifndef NCT_STORE_HOLD_HOLD_H
#define NCT_STORE_HOLD_HOLD_H

#include "store/store.h"

/* Lays a hold on the stack. Returns 0 or -ENOMEM. */
int nct_hold_open(struct nct_store **top);

#endif
