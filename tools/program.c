/* Finds a command, and reads its mode and its ELF headers for what defeats LD_PRELOAD. */
#include "tools/program.h"

#include <link.h>

static bool find_program(const char *command, char path[PATH_MAX], struct stat *status)
{
    const char *search = strchr(command, '/') ? "" : getenv("PATH");

    for (search = search ? search : "/bin:/usr/bin";; search++) {
        int length = (int)strcspn(search, ":");
        snprintf(path, PATH_MAX, "%.*s%s%s", length, search, length ? "/" : "", command);
        if (stat(path, status) == 0 && S_ISREG(status->st_mode) && access(path, X_OK) == 0)
            return true;
        search += length;
        if (!*search)
            return false;
    }
}

/* False for a script, and for whatever else cannot be told. */
static bool lacks_interpreter(int fd)
{
    ElfW(Ehdr) header;
    ElfW(Phdr) segment;

    if (pread(fd, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phentsize != sizeof segment)
        return false;
    for (size_t i = 0; i < header.e_phnum; i++) {
        off_t offset = (off_t)(header.e_phoff + i * sizeof segment);
        if (pread(fd, &segment, sizeof segment, offset) != sizeof segment ||
            segment.p_type == PT_INTERP)
            return false;
    }
    return true;
}

static bool is_static(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return false;
    bool answer = lacks_interpreter(fd);
    close(fd);
    return answer;
}

const char *program_obstacle(const char *command)
{
    char path[PATH_MAX];
    struct stat status;

    if (!find_program(command, path, &status))
        return NULL;
    if ((status.st_mode & S_ISUID) && status.st_uid != getuid())
        return "it is setuid";
    if ((status.st_mode & S_ISGID) && status.st_gid != getgid())
        return "it is setgid";
    return is_static(path) ? "it is statically linked" : NULL;
}
