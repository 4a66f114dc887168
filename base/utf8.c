/* iconv copies what is valid, and stops at each byte that is not. */
#include "base/utf8.h"

#include <iconv.h>
#include <stdlib.h>
#include <string.h>

char *nct_as_utf8(const char *text)
{
    size_t left = strlen(text), room = 2 * left;
    iconv_t copier = iconv_open("UTF-8", "UTF-8");

    if (copier == (iconv_t)-1)
        return NULL;
    char *copy = malloc(room + 1), *to = copy, *from = (char *)text;
    while (copy && iconv(copier, &from, &left, &to, &room) == (size_t)-1) {
        const unsigned char byte = (unsigned char)*from++;

        *to++ = (char)(0xc0 | byte >> 6);
        *to++ = (char)(0x80 | (byte & 0x3f));
        left--;
        room -= 2;
    }
    if (copy)
        *to = '\0';
    iconv_close(copier);
    return copy;
}
