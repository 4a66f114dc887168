/* Between a request's memory, as it lies, and the same bytes with no gaps. */
#ifndef NCT_MOVE_PACK_H
#define NCT_MOVE_PACK_H

#include "nct/shape/cursor.h"

/* Copies the next bytes of the user's memory to packed ones for a write, and back for a read. */
void nct_copy_packed(struct nct_cursor *memory, uintptr_t address, nct_direction direction,
                     char *packed, int64_t size);

#endif
