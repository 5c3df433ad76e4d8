#include "problem.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool problem_note(problem *p, int64_t line, const char *format, ...) {
  if (p->found && p->line <= line) return false;
  p->found = true;
  p->line = line;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(p->cause, sizeof p->cause, format, arguments);
  va_end(arguments);
  return false;
}

excerpt excerpt_of(const char *begin, const char *end) {
  excerpt e = {{}};
  size_t length = (size_t)(end - begin);
  if (length > sizeof e.text - sizeof "...") {
    length = sizeof e.text - sizeof "...";
    while (length > 0 && (begin[length] & 0xc0) == 0x80) length--; /* keep UTF-8 characters whole */
    memcpy(e.text + length, "...", sizeof "...");
  }
  for (size_t i = 0; i < length; i++) e.text[i] = (char)((uint8_t)begin[i] < ' ' ? ' ' : begin[i]);
  return e;
}
