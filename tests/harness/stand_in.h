#ifndef ROOST_TESTS_STAND_IN_H
#define ROOST_TESTS_STAND_IN_H

/* Marks a function that libroost is to call in place of another library's of the same name. */
#define STANDS_IN [[gnu::visibility("default")]]

#endif
