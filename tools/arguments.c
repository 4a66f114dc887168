/* Gathers the hints of a tool's run, with the same precedence as at an open. */
#include "tools/arguments.h"

#include "hints/hints.h"

/* The shell splits `nct_buffer_size=4 MiB` in two, so the arguments are read as one text. */
static int parse_arguments(struct nct_hint_list *list, char **arguments)
{
    char text[2 * NCT_LIST_SIZE] = "";
    size_t used = 0;

    for (; *arguments && used < sizeof text; arguments++)
        used += (size_t)snprintf(text + used, sizeof text - used, "%s ", *arguments);
    return nct_list_parse(list, text);
}

int gather_hints(struct nct_hint_list *list, const char *site_file, const char *path,
                 char **arguments)
{
    int err = nct_plugins_load_environment();

    if (err == 0 && site_file)
        err = nct_site_read(list, site_file, path);
    if (err == 0)
        err = parse_arguments(list, arguments);
    return err ? err : nct_list_read_environment(list);
}
