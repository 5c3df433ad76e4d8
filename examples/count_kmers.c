/* Counts the k-mers of a FASTA file, and prints how many occur once, twice and so on, as
 * `jellyfish count -C` and `jellyfish histo` do. A k-mer and its reverse complement count as one.
 *
 *   count_kmers GENOME.fa K        (K up to 32)
 */
#include <ctype.h>
#include <string.h>

#include "example.h"

enum { BATCH = 1 << 22, LAST_BIN = 10001 /* also takes all higher counts */ };

/* A rank reads the lines that start in its share of the bytes, and then just enough to finish the
   k-mers that began in them. */
typedef struct {
  FILE *file;
  long position, end;
  int k;
  bool at_line_start, past_share;
  int bases_past_share;
  int run;                   /* of bases without a break, up to k */
  uint64_t forward, reverse; /* the last k bases, two bits each, on both strands */
} reader;

static int next_byte(reader *r) {
  r->position++;
  if (ferror(r->file)) die("the genome", "could not be read");
  return feof(r->file) ? EOF : getc(r->file);
}

static void skip_line(reader *r) {
  int byte = 0;
  while (byte != '\n' && byte != EOF) byte = next_byte(r);
}

static reader open_share(const job *j, const char *path, int k) {
  reader r = {.file = open_input(path), .k = k, .at_line_start = true};
  if (getc(r.file) != '>') die(path, "is not plain FASTA: it does not begin with >");
  const long size = fseek(r.file, 0, SEEK_END) == 0 ? ftell(r.file) : -1;
  const long start = size * j->rank / j->ranks;
  r.end = size * (j->rank + 1) / j->ranks;
  r.position = start > 0 ? start - 1 : 0;
  if (size < 0 || fseek(r.file, r.position, SEEK_SET) != 0) die(path, "is not a regular file");
  if (start > 0) skip_line(&r);
  return r;
}

static void append_base(reader *r, uint64_t base) {
  r->forward = (r->forward << 2 | base) & (UINT64_MAX >> (64 - 2 * r->k));
  r->reverse = r->reverse >> 2 | (3 - base) << (2 * r->k - 2);
  r->run += r->run < r->k;
  r->bases_past_share += r->past_share;
}

/* False at the end of the share. No k-mer spans two records, or a letter such as N. */
static bool next_kmer(reader *r, uint64_t *kmer) {
  static const char bases[4] = {'A', 'C', 'G', 'T'};
  for (;;) {
    r->past_share |= r->at_line_start && r->position >= r->end;
    if (r->past_share && (r->run == 0 || r->bases_past_share == r->k - 1)) return false;
    const int byte = next_byte(r);
    if (byte == EOF) return false;
    const bool is_header = r->at_line_start && byte == '>';
    if (is_header) skip_line(r);
    r->at_line_start = is_header || byte == '\n';
    if (byte == '\n' || byte == '\r') continue;

    const char *base = memchr(bases, toupper(byte), sizeof bases);
    if (base) {
      append_base(r, (uint64_t)(base - bases));
    } else {
      r->run = 0;
    }
    if (r->run < r->k) continue;
    *kmer = r->forward < r->reverse ? r->forward : r->reverse;
    return true;
  }
}

/* The call is collective, so a rank that has finished goes on with empty batches. */
static void count_kmers(reader *r, roost_table *counts) {
  uint64_t *kmers = allocate(BATCH, sizeof *kmers);
  int64_t n = 0;
  do {
    n = 0;
    while (n < BATCH && next_kmer(r, &kmers[n])) n++;
    check(roost_accumulate(counts, ROOST_SUM, n, kmers, nullptr, nullptr));
  } while (sum_over_ranks(n == BATCH) > 0);
  free(kmers);
}

static void print_histogram(const job *j, roost_table *counts) {
  int64_t *histogram = allocate(LAST_BIN + 1, sizeof *histogram);
  uint64_t *values = allocate(BATCH, sizeof *values);
  int64_t cursor = 0;
  int64_t n = 0;
  do {
    check(roost_export(counts, &cursor, BATCH, nullptr, values, &n));
    for (int64_t i = 0; i < n; i++) histogram[values[i] < LAST_BIN ? values[i] : LAST_BIN]++;
  } while (n > 0);
  MPI_Allreduce(MPI_IN_PLACE, histogram, LAST_BIN + 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  for (int count = 1; count <= LAST_BIN && j->rank == 0; count++) {
    if (histogram[count] > 0) printf("%d %" PRId64 "\n", count, histogram[count]);
  }
  free(values);
  free(histogram);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  job j = start_job();
  const long k = argc == 3 ? strtol(argv[2], nullptr, 10) : 0;
  if (k < 1 || k > 32) die("usage", "count_kmers GENOME.fa K, with K from 1 to 32");
  reader r = open_share(&j, argv[1], (int)k);
  roost_table *counts = create_table(&j, sizeof(uint64_t), sizeof(uint64_t), ROOST_U64);
  count_kmers(&r, counts);
  fclose(r.file);
  print_histogram(&j, counts);
  check(roost_table_destroy(&counts));
  end_job(&j);
  return 0;
}
