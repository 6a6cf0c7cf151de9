#include "core/os/access.h"

#include "core/base/path.h"
#include "core/os/posix/posix.h"

#include <errno.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define ACCESS_ACL "system.posix_acl_access"
#define DEFAULT_ACL "system.posix_acl_default"

/* As the kernel keeps it in those attributes. The headers of CentOS 7 lack this. */
enum { ACL_GROUP_OBJ = 4 };
typedef struct {
    uint16_t e_tag, e_perm;
    uint32_t e_id;
} AclEntry;

/* Says whether `from` has the attribute `name`. If not, `to` is left without `new_name`. */
static bool copy_attribute(const char *from, const char *name, const char *to,
                           const char *new_name) {
    char value[XATTR_SIZE_MAX];
    ssize_t size = lgetxattr(from, name, value, sizeof value);
    if (size < 0)
        lremovexattr(to, new_name);
    else
        lsetxattr(to, new_name, value, (size_t)size, 0);
    return size >= 0;
}

void posix_copy_default_acl(const char *from, const char *to) {
    copy_attribute(from, DEFAULT_ACL, to, DEFAULT_ACL);
}

static void copy_attributes(const char *from, const char *to) {
    char names[XATTR_LIST_MAX];
    ssize_t size = llistxattr(from, names, sizeof names);
    for (const char *name = names; size > 0 && name < names + size; name += strlen(name) + 1)
        /* IMA and EVM vouch for the old content. */
        if (!list_has(&LIST_OF(ACCESS_ACL, DEFAULT_ACL, "security.ima", "security.evm"), name))
            copy_attribute(from, name, to, name);
}

/* With an ACL, the group's bits in the mode limit every named user too, so those must stay. */
static mode_t narrow_group(const char *path, mode_t mode) {
    struct {
        uint32_t header;
        AclEntry entries[XATTR_SIZE_MAX / sizeof(AclEntry)];
    } acl;
    ssize_t size = lgetxattr(path, ACCESS_ACL, &acl, sizeof acl);
    mode_t others = mode & S_IRWXO;
    mode &= (mode_t)~S_ISGID;
    if (size < (ssize_t)sizeof acl.header)
        return (mode & (mode_t)~S_IRWXG) | others << 3;
    for (size_t i = 0; i < ((size_t)size - sizeof acl.header) / sizeof *acl.entries; i++)
        if (acl.entries[i].e_tag == ACL_GROUP_OBJ)
            acl.entries[i].e_perm = (uint16_t)others;
    lsetxattr(path, ACCESS_ACL, &acl, (size_t)size, 0);
    return mode;
}

static void copy_owner(const struct stat *from, const char *to) {
    if (lchown(to, from->st_uid, from->st_gid) != 0 && lchown(to, (uid_t)-1, from->st_gid) != 0)
        return; /* os_check_replaceable has said so */
}

/* An unneeded chmod would cost an NFSv4 ACL. */
static void set_mode(const struct stat *from, const char *to, mode_t mode) {
    struct stat now;
    if (lstat(to, &now) != 0)
        return;
    if (now.st_uid != from->st_uid)
        mode &= (mode_t)~S_ISUID;
    if (now.st_gid != from->st_gid)
        mode = narrow_group(to, mode);
    if (mode != (now.st_mode & ALLPERMS))
        chmod(to, mode);
}

static mode_t executable_by_readers(mode_t mode) { return mode | (mode & 0444) >> 2; }

void os_copy_access(const char *from, const char *to) {
    struct stat old, new;
    if (lstat(from, &old) != 0 || lstat(to, &new) != 0)
        return;
    copy_owner(&old, to);
    if (S_ISLNK(old.st_mode) || S_ISLNK(new.st_mode))
        return;
    copy_attributes(from, to);
    if (S_ISDIR(new.st_mode))
        posix_copy_default_acl(from, to);
    copy_attribute(from, ACCESS_ACL, to, ACCESS_ACL);
    mode_t mode = old.st_mode & ALLPERMS;
    bool becomes_program = S_ISREG(new.st_mode) && new.st_mode &S_IXUSR && !(mode & S_IXUSR);
    set_mode(&old, to, becomes_program ? executable_by_readers(mode) : mode);
}

void platform_derive_access(const char *folder, const char *path) {
    struct stat model, own;
    if (stat(folder, &model) != 0 || lstat(path, &own) != 0)
        return;
    copy_owner(&model, path);
    if (S_ISLNK(own.st_mode))
        return;
    if (S_ISDIR(own.st_mode))
        posix_copy_default_acl(folder, path);
    mode_t mode = model.st_mode & ACCESSPERMS;
    struct stat inherited;
    if (!copy_attribute(folder, DEFAULT_ACL, path, ACCESS_ACL))
        copy_attribute(folder, ACCESS_ACL, path, ACCESS_ACL);
    else if (lstat(path, &inherited) == 0)
        mode = inherited.st_mode & ACCESSPERMS;
    if (model.st_mode & S_ISVTX) /* all may add files there, but not change those of others */
        mode &= (mode_t) ~(S_IWGRP | S_IWOTH);
    if (S_ISDIR(own.st_mode))
        mode |= model.st_mode & S_ISGID;
    else if (!(own.st_mode & S_IXUSR))
        mode &= DEFFILEMODE;
    set_mode(&model, path, mode);
}

bool os_same_access(const char *a, const char *b) {
    struct stat left, right;
    return stat(a, &left) == 0 && stat(b, &right) == 0 && left.st_mode == right.st_mode &&
           left.st_gid == right.st_gid;
}

void os_create_like(const char *folder) {
    struct stat info;
    if (stat(folder, &info) == 0)
        umask(~info.st_mode & (S_IRWXG | S_IRWXO));
}

void os_create_for_all(void) { umask(umask(0) & (S_IWGRP | S_IWOTH)); }

static void change_mode(const char *path, mode_t added, mode_t added_if_executable,
                        mode_t removed) {
    struct stat info;
    if (lstat(path, &info) != 0 || S_ISLNK(info.st_mode))
        return;
    mode_t old = info.st_mode & ALLPERMS;
    mode_t mode = (old | added | (old & S_IXUSR ? added_if_executable : 0)) & ~removed;
    if (mode != old)
        chmod(path, mode);
}

void os_open_to_all(const char *path) { change_mode(path, 0444, 0111, 0); }

void os_set_writable(const char *path, bool is_writable) {
    change_mode(path, is_writable ? S_IWUSR : 0, 0, is_writable ? 0 : 0222);
}

bool os_is_linkable(const char *path) {
    struct stat info;
    return lstat(path, &info) == 0 && S_ISREG(info.st_mode) && info.st_uid == geteuid() &&
           (info.st_mode & ALLPERMS & ~0111U) == 0444;
}

bool os_link_read_only(const char *from, const char *to) {
    return os_is_linkable(from) && platform_hard_link(from, to);
}

void os_make_private(const char *path) {
    struct stat info;
    if (stat(path, &info) == 0)
        chmod(path, info.st_mode & S_IRWXU);
}

bool os_can_write(const char *folder) { return access(folder, W_OK | X_OK) == 0; }

Rights platform_rights(const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    const char *folder = path_parent(&scratch, path);
    struct stat own = {0}, above = {0};
    uid_t user = geteuid();
    if (lstat(path, &own) != 0 || stat(folder, &above) != 0)
        return (Rights){.can_remove = true,
                        .can_read = true,
                        .can_keep_owner = true,
                        .can_keep_group = true}; /* it has just been removed */
    bool is_mine = own.st_uid == user, is_folder_mine = above.st_uid == user;
    bool is_link = S_ISLNK(own.st_mode);
    /* os_remove_tree makes our own folders writable. */
    bool can_change_folder = os_can_write(folder) || (errno == EACCES && is_folder_mine);
    bool is_protected = above.st_mode & S_ISVTX && !is_mine && !is_folder_mine && user != 0;
    bool is_immutable = !is_link && access(path, W_OK) != 0 && errno == EPERM;
    return (Rights){
        .can_remove = can_change_folder && !is_protected && !is_immutable,
        .can_read = !S_ISREG(own.st_mode) || is_mine || access(path, R_OK) == 0,
        .can_keep_owner = is_mine || user == 0,
        .can_keep_group = user == 0 || own.st_gid == getegid() || group_member(own.st_gid),
    };
}
