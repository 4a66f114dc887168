/* The layers that nct_hold_size turns on. A log needs none: it holds its own writes. */
#ifndef NCT_STORE_HOLD_HOLD_H
#define NCT_STORE_HOLD_HOLD_H

#include "store/store.h"

/* Each lays a hold on the stack, and returns 0 or -ENOMEM. The first is for a store with tiles. */
int nct_tile_hold_open(struct nct_store **top);
int nct_range_hold_open(struct nct_store **top);

#endif
