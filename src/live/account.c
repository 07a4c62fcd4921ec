#include "live/account.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/quantity.h"

static const struct passwd *find(const char *user)
{
    const struct passwd *entry = getpwnam(user);
    int64_t uid;
    return !entry && read_count(user, &uid) && uid < UINT32_MAX ? getpwuid(uid) : entry;
}

int account_check(const char *user, struct error *error)
{
    return find(user) ? 0 : error_set(error, "there is no user '%s'", user);
}

int account_assume(const char *user)
{
    const struct passwd *entry = find(user);
    if (!entry) {
        errno = ENOENT;
        return -1;
    }
    setenv("HOME", entry->pw_dir, true);
    setenv("USER", entry->pw_name, true);
    setenv("LOGNAME", entry->pw_name, true);
    unsetenv(ACCOUNT_VARIABLE);
    uid_t uid = entry->pw_uid;
    gid_t gid = entry->pw_gid;
    if (uid == getuid() && uid == geteuid())
        return 0;
    return initgroups(entry->pw_name, gid) < 0 || setgid(gid) < 0 ? -1 : setuid(uid);
}
