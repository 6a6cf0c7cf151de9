/* What the POSIX files share. */
#pragma once

#include "core/os/platform.h"

/* The ACL that a folder gives to what is created in it. */
void posix_copy_default_acl(const char *from, const char *to);
