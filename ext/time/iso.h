/* Times as ISO 8601 text, in the forms that programs write.
 *
 *   time   = date [("T" | " ") clock [offset [name]]]
 *   date   = YYYY-MM-DD
 *   clock  = HH:MM [:SS [("." | ",") digits]]
 *   offset = "Z" | "UTC" | "GMT" | ("+" | "-") HH [[:]MM [[:]SS]]
 *   name   = " CET" [" m=+1.5"] as in Go | "[Europe/Paris]" as in Java; the offset decides */
#ifndef MV_TIME_ISO_H
#define MV_TIME_ISO_H

#include "time/instant.h"

/* The form is MV_FORM_UNREADABLE, or else has MV_FORM_ISO. */
mv_time mv_iso_read(mv_bytes text);

#endif
