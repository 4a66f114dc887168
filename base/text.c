/* Only ASCII letters are folded, so a word means the same in every locale. */
#include "base/text.h"

bool nct_trim(char *to, size_t capacity, const char *text)
{
    text += strspn(text, NCT_SPACES);
    size_t length = strlen(text);
    while (length > 0 && strchr(NCT_SPACES, text[length - 1]))
        length--;

    bool fits = length < capacity;
    if (!fits)
        length = capacity - 1;
    memmove(to, text, length);
    to[length] = '\0';
    return fits;
}

bool nct_fold_word(char *to, size_t capacity, const char *text)
{
    bool fits = nct_trim(to, capacity, text);

    for (; *to; to++) {
        if (*to >= 'A' && *to <= 'Z')
            *to = (char)(*to - 'A' + 'a');
    }
    return fits;
}

bool nct_fold_name(char name[NCT_NAME_SIZE], const char *typed)
{
    return typed && nct_fold_word(name, NCT_NAME_SIZE, typed) && name[0] &&
           name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-")] == '\0';
}

int nct_find_word(const char *const *words, const char *word)
{
    for (int i = 0; words[i]; i++) {
        if (strcmp(words[i], word) == 0)
            return i;
    }
    return -1;
}

const char *nct_path_tail(const char *path)
{
    enum { SHOWN = 80 };
    size_t length = strlen(path);

    if (length <= SHOWN)
        return path;
    const char *tail = path + length - SHOWN, *slash = strchr(tail, '/');
    return slash ? slash + 1 : tail;
}
