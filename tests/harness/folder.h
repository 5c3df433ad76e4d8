/* A folder for the files of one case. */
#ifndef ROOST_TESTS_FOLDER_H
#define ROOST_TESTS_FOLDER_H

/* Its name, while it is open. */
extern char folder[];

/* Collective. Returns the path of a table in it. */
const char *open_folder();
const char *in_folder(const char *name);
/* Collective. Removes it. The count shows up a temporary file that was left behind. */
void close_folder(int expected_files);

#endif
