/* Finds each tetrahedron's neighbours in a mesh that is dealt out over the ranks, numbers the
 * edges, and looks for the boundary among the file's triangles.
 *
 *   match_faces MESH.msh        (Gmsh 2.2 text)
 */
#include <string.h>

#include "example.h"

enum { GMSH_TRIANGLE = 2, GMSH_TETRAHEDRON = 4 };

/* Nodes are kept in rising order, so that both sides of a face or an edge make the same key. */
typedef struct {
  int32_t nodes[3];
} face;

typedef struct {
  int64_t id;
  int32_t nodes[4];
} tetrahedron;

typedef struct {
  int64_t tetrahedron_count, triangle_count;
  tetrahedron *tetrahedra;
  face *triangles;
} mesh;

static int32_t read_number(FILE *file) {
  char word[32];
  char *end = word;
  const long long number = fscanf(file, "%31s", word) == 1 ? strtoll(word, &end, 10) : 0;
  if (end == word || *end || number != (int32_t)number) die("the mesh", "expected an integer");
  return (int32_t)number;
}

static void read_sorted_nodes(FILE *file, int32_t *nodes, int count) {
  for (int i = 0; i < count; i++) {
    const int32_t node = read_number(file);
    int at = i;
    for (; at > 0 && nodes[at - 1] > node; at--) nodes[at] = nodes[at - 1];
    nodes[at] = node;
  }
}

static void skip_past(FILE *file, const char *wanted) {
  char word[32];
  do {
    if (fscanf(file, "%31s", word) != 1) die(wanted, "is missing; is this a Gmsh 2.2 text file?");
  } while (strcmp(word, wanted) != 0);
}

/* The ranks take the elements in turn. A line is: id, type, tag count, tags, nodes. */
static mesh read_mesh(const job *j, const char *path) {
  FILE *file = open_input(path);
  char format[16] = "";
  if (fscanf(file, "$MeshFormat %5[^\n]", format) != 1 || strcmp(format, "2.2 0") != 0) {
    die(path, "is not a Gmsh 2.2 text file");
  }
  skip_past(file, "$Elements");
  const int32_t elements = read_number(file);
  const int64_t share = elements / j->ranks + 1;
  mesh m = {0, 0, allocate(share, sizeof(tetrahedron)), allocate(share, sizeof(face))};
  for (int32_t i = 0; i < elements; i++) {
    const int32_t id = read_number(file);
    const int32_t type = read_number(file);
    for (int32_t tags = read_number(file); tags > 0; tags--) read_number(file);
    if (i % j->ranks == j->rank && type == GMSH_TETRAHEDRON) {
      m.tetrahedra[m.tetrahedron_count].id = id;
      read_sorted_nodes(file, m.tetrahedra[m.tetrahedron_count++].nodes, 4);
    } else if (i % j->ranks == j->rank && type == GMSH_TRIANGLE) {
      read_sorted_nodes(file, m.triangles[m.triangle_count++].nodes, 3);
    } else if (fscanf(file, "%*[^\n]") == EOF) {
      die(path, "ends too early");
    }
  }
  fclose(file);
  return m;
}

/* Face f of a tetrahedron is the one opposite its node f. */
static face *list_faces(const mesh *m) {
  face *faces = allocate(4 * m->tetrahedron_count, sizeof *faces);
  for (int64_t i = 0; i < 4 * m->tetrahedron_count; i++) {
    for (int k = 0; k < 3; k++) faces[i].nodes[k] = m->tetrahedra[i / 4].nodes[k + (k >= i % 4)];
  }
  return faces;
}

/* Gives the id of the tetrahedron behind each face, or -1. Both sides add {1, id} under the face,
   and each then takes its own id from the sum. */
static int64_t *find_neighbours(const job *j, const mesh *m, const face *faces) {
  const int64_t n = 4 * m->tetrahedron_count;
  struct {
    int64_t count, ids;
  } *sides = allocate(n, sizeof *sides);
  for (int64_t i = 0; i < n; i++) {
    sides[i].count = 1;
    sides[i].ids = m->tetrahedra[i / 4].id;
  }
  roost_table *table = create_table(j, sizeof *faces, sizeof *sides, ROOST_I64);
  check(roost_accumulate(table, ROOST_SUM, n, faces, sides, nullptr));
  check(roost_find(table, n, faces, sides, nullptr));
  check(roost_table_destroy(&table));

  int64_t *neighbours = allocate(n, sizeof *neighbours);
  for (int64_t i = 0; i < n; i++) {
    if (sides[i].count > 2) die("the mesh", "more than two tetrahedra share a face");
    neighbours[i] = sides[i].count == 2 ? sides[i].ids - m->tetrahedra[i / 4].id : -1;
  }
  free(sides);
  return neighbours;
}

/* Each edge gets one id from 0 up, the same in every tetrahedron and on every rank. */
static void number_edges(const job *j, const mesh *m) {
  int32_t (*edges)[2] = allocate(6 * m->tetrahedron_count, sizeof *edges);
  int64_t n = 0;
  for (int64_t i = 0; i < m->tetrahedron_count; i++) {
    for (int a = 0; a < 4; a++) {
      for (int b = a + 1; b < 4; b++, n++) {
        edges[n][0] = m->tetrahedra[i].nodes[a];
        edges[n][1] = m->tetrahedra[i].nodes[b];
      }
    }
  }
  int64_t *ids = allocate(n, sizeof *ids);
  roost_table *table = create_table(j, sizeof *edges, sizeof *ids, ROOST_I64);
  check(roost_number(table, n, edges, ids, nullptr));
  check(roost_table_destroy(&table));

  int64_t count = 0;
  for (int64_t i = 0; i < n; i++) count = ids[i] < count ? count : ids[i] + 1;
  MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
  if (j->rank == 0) printf("edges: %" PRId64 "\n", count);
  free(ids);
  free(edges);
}

static void match_faces(const job *j, const mesh *m) {
  const int64_t n = 4 * m->tetrahedron_count;
  face *faces = list_faces(m);
  int64_t *neighbours = find_neighbours(j, m, faces);
  int64_t interior = 0;
  int64_t boundary = 0;
  for (int64_t i = 0; i < n; i++) {
    if (neighbours[i] < 0) faces[boundary++] = faces[i];
    interior += neighbours[i] > m->tetrahedra[i / 4].id; /* counts for one of its two sides */
  }

  /* A solver would take each boundary face's condition from the triangle at this position. */
  int64_t *positions = allocate(boundary, sizeof *positions);
  check(roost_index_of(j->context, sizeof *faces, m->triangle_count, m->triangles, boundary, faces,
                       positions));
  int64_t listed = 0;
  for (int64_t i = 0; i < boundary; i++) listed += positions[i] >= 0;

  report(j, "faces", interior + boundary);
  report(j, "interior faces", interior);
  report(j, "boundary faces", boundary);
  report(j, "triangles", m->triangle_count);
  report(j, "boundary faces among the triangles", listed);
  free(positions);
  free(neighbours);
  free(faces);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  job j = start_job();
  if (argc != 2) die("usage", "match_faces MESH.msh");
  mesh m = read_mesh(&j, argv[1]);
  report(&j, "tetrahedra", m.tetrahedron_count);
  number_edges(&j, &m);
  match_faces(&j, &m);
  free(m.tetrahedra);
  free(m.triangles);
  end_job(&j);
  return 0;
}
