/* Writing stored text, which may hold anything, for a terminal, for CSV and for JSON. */
#ifndef CLI_TEXT_H
#define CLI_TEXT_H

#include "cli.h"

/* On one line, with control characters and bytes that are not UTF-8 as \xNN. */
void cli_put_visible(sqlite3_str *out, const char *text, size_t size);

/* Quoted if RFC 4180 asks for it or if it is empty, which tells it from NULL. */
void cli_put_csv(sqlite3_str *out, const char *text, size_t size);

/* A string, with U+FFFD for bytes that are not UTF-8. */
void cli_put_json(sqlite3_str *out, const char *text, size_t size);

/* The columns that the result of cli_put_visible() takes up on a terminal. */
int cli_text_width(const char *text);

/* Ends the string, and gives its text. Release with sqlite3_free(). */
char *cli_text_finish(sqlite3_str *out);

#endif
