#include "core/os/access.h"

#include "core/os/win32/win32.h"

#include <aclapi.h>

#define KEPT_ATTRIBUTES (FILE_ATTRIBUTE_HIDDEN | FILE_ATTRIBUTE_READONLY)

typedef struct {
    PSECURITY_DESCRIPTOR descriptor;
    PSID owner;
    PACL rules;
} Security;

static void security_free(Security *security) { LocalFree(security->descriptor); }

static bool security_read(wchar_t *path, Security *out) {
    return GetNamedSecurityInfoW(
               path, SE_FILE_OBJECT, OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION,
               &out->owner, NULL, &out->rules, NULL, &out->descriptor) == ERROR_SUCCESS;
}

static bool are_same_rules(const ACL *a, const ACL *b) {
    return a && b ? a->AclSize == b->AclSize && memcmp(a, b, a->AclSize) == 0 : a == b;
}

/* Setting a folder's rules also passes them down to all that it holds, so that takes a while. */
static void copy_security(wchar_t *from, wchar_t *to) {
    AUTO(security_free) Security old = {0};
    AUTO(security_free) Security new = {0};
    SECURITY_DESCRIPTOR_CONTROL control = 0;
    DWORD revision = 0;
    if (!security_read(from, &old) || !security_read(to, &new) ||
        !GetSecurityDescriptorControl(old.descriptor, &control, &revision))
        return;
    if (!are_same_rules(old.rules, new.rules))
        SetNamedSecurityInfoW(to, SE_FILE_OBJECT,
                              DACL_SECURITY_INFORMATION |
                                  (control & SE_DACL_PROTECTED
                                       ? PROTECTED_DACL_SECURITY_INFORMATION
                                       : UNPROTECTED_DACL_SECURITY_INFORMATION),
                              NULL, NULL, old.rules, NULL);
    if (old.owner && new.owner && !EqualSid(old.owner, new.owner))
        SetNamedSecurityInfoW(to, SE_FILE_OBJECT, OWNER_SECURITY_INFORMATION, old.owner, NULL, NULL,
                              NULL);
}

void os_copy_access(const char *from, const char *to) {
    AUTO(arena_free) Arena scratch = {0};
    wchar_t *old = win_path(&scratch, from), *new = win_path(&scratch, to);
    DWORD attributes = GetFileAttributesW(old);
    if (attributes == INVALID_FILE_ATTRIBUTES)
        return;
    if (attributes & KEPT_ATTRIBUTES)
        SetFileAttributesW(new, attributes & KEPT_ATTRIBUTES);
    copy_security(old, new);
}

/* Windows passes a folder's rules down by itself, and has no umask. */
void platform_derive_access(const char *folder, const char *path) {
    (void)folder;
    (void)path;
}

bool os_same_access(const char *a, const char *b) { return a && b; }

void os_create_like(const char *folder) { (void)folder; }

void os_create_for_all(void) {}

void os_open_to_all(const char *path) { (void)path; }

void os_set_writable(const char *path, bool is_writable) {
    (void)path;
    (void)is_writable;
}

bool os_is_linkable(const char *path) {
    (void)path;
    return false;
}

bool os_link_read_only(const char *from, const char *to) {
    (void)from;
    (void)to;
    return false;
}

static bool is_allowed(const char *path, DWORD access, DWORD flags) {
    HANDLE handle =
        win_open(path, access, SHARE_ALL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS | flags);
    if (handle != INVALID_HANDLE_VALUE)
        return CloseHandle(handle);
    return win_reason() != ERROR_ACCESS_DENIED && win_reason() != ERROR_WRITE_PROTECT;
}

bool os_can_write(const char *folder) { return is_allowed(folder, FILE_ADD_SUBDIRECTORY, 0); }

/* The owner can be set to the user, or to a group that the user acts for, such as Administrators.
 */
static bool can_keep_owner(const char *path) {
    AUTO(arena_free) Arena scratch = {0};
    AUTO(security_free) Security security = {0};
    BOOL is_member = TRUE;
    if (security_read(win_path(&scratch, path), &security) && security.owner)
        CheckTokenMembership(NULL, security.owner, &is_member);
    return is_member;
}

Rights platform_rights(const char *path) {
    DWORD flags = FILE_FLAG_OPEN_REPARSE_POINT;
    bool has_both = is_allowed(path, DELETE | FILE_READ_DATA, flags);
    return (Rights){.can_remove = has_both || is_allowed(path, DELETE, flags),
                    .can_read = has_both || is_allowed(path, FILE_READ_DATA, flags),
                    .can_keep_owner = can_keep_owner(path),
                    .can_keep_group = true};
}

void os_make_private(const char *path) { (void)path; }
