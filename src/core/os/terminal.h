/* The bytes to and from the person at the keyboard, in UTF-8. console.h is what others use. */
#pragma once

#include "core/base/language.h"

#include <stdio.h>

bool os_is_terminal(FILE *stream);
/* Whether standard error is a terminal that understands colours and clearing a line. */
bool os_takes_escapes(void);
/* The language that the user's settings ask for, if the terminal can show it. */
Language os_language(void);
void os_print(FILE *stream, const char *text);
/* Without its line end; NULL at the end of input, or after Ctrl-C. */
const char *os_read_line(Arena *arena);
/* The same after a prompt, and without showing what is typed. */
const char *os_read_secret(Arena *arena, const char *prompt);
/* The keys that end pasted input. */
const char *os_end_of_input(void);

/* Whether the window was opened for this program and will close with it, as by a double click. */
bool os_has_own_window(void);
void os_wait_for_key(void);
