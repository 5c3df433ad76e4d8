/* Sorts a point cloud into voxels, and searches the 27 voxels around each occupied one.
 *
 *   voxel_neighbours CLOUD.pcd VOXEL_SIZE        (PCD text whose first fields are x y z)
 */
#include <math.h>
#include <string.h>

#include "example.h"

enum { LONGEST_LINE = 4096 };

typedef struct {
  int32_t at[3];
} voxel;

static bool begins_with(const char *line, const char *start) {
  return strncmp(line, start, strlen(start)) == 0;
}

/* Returns the number of points that follow. */
static int64_t read_header(FILE *file) {
  char line[LONGEST_LINE] = "";
  int64_t points = -1;
  bool has_coordinates = false;
  while (!begins_with(line, "DATA")) {
    if (!fgets(line, sizeof line, file)) die("the cloud", "has no DATA line; is it a PCD file?");
    if (begins_with(line, "POINTS")) points = strtoll(line + strlen("POINTS"), nullptr, 10);
    if (begins_with(line, "FIELDS x y z")) has_coordinates = true;
  }
  if (!has_coordinates || points < 0 || !begins_with(line, "DATA ascii")) {
    die("the cloud", "needs the lines FIELDS x y z, POINTS and DATA ascii");
  }
  return points;
}

/* False for a point that the sensor missed, which PCD writes as nan. */
static bool voxel_of_line(char *line, double size, voxel *v) {
  for (int axis = 0; axis < 3; axis++) {
    const char *start = line;
    const double index = floor(strtod(start, &line) / size);
    if (line == start) die("the cloud", "a point has fewer than three numbers");
    if (isnan(index)) return false;
    if (fabs(index) >= INT32_MAX) die("the cloud", "a point is too far out for this voxel size");
    v->at[axis] = (int32_t)index;
  }
  return true;
}

/* Counts the points of each voxel. The ranks take the points in turn. */
static void count_points(const job *j, const char *path, double size, roost_table *counts) {
  FILE *file = open_input(path);
  const int64_t points = read_header(file);
  voxel *voxels = allocate(points / j->ranks + 1, sizeof *voxels);
  int64_t n = 0;
  for (int64_t i = 0; i < points; i++) {
    char line[LONGEST_LINE];
    if (!fgets(line, sizeof line, file)) die(path, "ends too early");
    if (i % j->ranks == j->rank) n += voxel_of_line(line, size, &voxels[n]);
  }
  fclose(file);
  check(roost_accumulate(counts, ROOST_SUM, n, voxels, nullptr, nullptr));
  report(j, "points", n);
  free(voxels);
}

/* Each rank searches around the voxels that it owns. Their neighbours may be on any rank. */
static void search_neighbours(const job *j, roost_table *counts) {
  roost_stats stats = ROOST_STATS_INIT;
  check(roost_table_stats(counts, &stats));
  int64_t n = 0;
  voxel *occupied = allocate(stats.entries, sizeof *occupied);
  check(roost_export(counts, nullptr, stats.entries, occupied, nullptr, &n));

  voxel *around = allocate(27 * n, sizeof *around);
  for (int64_t i = 0; i < 27 * n; i++) {
    const int32_t *centre = occupied[i / 27].at;
    const int32_t step = (int32_t)(i % 27);
    around[i] = (voxel){
        {centre[0] + (step % 3 - 1), centre[1] + (step / 3 % 3 - 1), centre[2] + (step / 9 - 1)}};
  }
  /* An empty voxel gets the table's missing value, which is 0 unless set. */
  uint32_t *points = allocate(27 * n, sizeof *points);
  check(roost_find(counts, 27 * n, around, points, nullptr));
  int64_t hits = 0;
  for (int64_t i = 0; i < 27 * n; i++) hits += points[i] > 0;

  report(j, "occupied voxels", n);
  report(j, "hits", hits);
  free(points);
  free(around);
  free(occupied);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  job j = start_job();
  const double size = argc == 3 ? strtod(argv[2], nullptr) : 0;
  if (!(size > 0)) die("usage", "voxel_neighbours CLOUD.pcd VOXEL_SIZE");
  roost_table *counts = create_table(&j, sizeof(voxel), sizeof(uint32_t), ROOST_U32);
  count_points(&j, argv[1], size, counts);
  search_neighbours(&j, counts);
  check(roost_table_destroy(&counts));
  end_job(&j);
  return 0;
}
