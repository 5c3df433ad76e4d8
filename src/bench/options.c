#include "options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const shape_names[] = {"random", "sequential", "strided", "packed", nullptr};
const char *const memory_names[] = {"device", "pinned", "plain", nullptr};
const char *const sweep_names[] = {"batch", "table", "load",   "hit-ratio",
                                   "shape", "width", "options"};

/* The letters only tell the options apart; there are no short forms but -h. */
static const struct option known_options[] = {{"keys", required_argument, nullptr, 'n'},
                                              {"key-size", required_argument, nullptr, 'k'},
                                              {"value-size", required_argument, nullptr, 'v'},
                                              {"load", required_argument, nullptr, 'l'},
                                              {"hit-ratio", required_argument, nullptr, 'i'},
                                              {"only", required_argument, nullptr, 'o'},
                                              {"all", no_argument, nullptr, 'a'},
                                              {"sweep", required_argument, nullptr, 'w'},
                                              {"list", no_argument, nullptr, 'L'},
                                              {"repeats", required_argument, nullptr, 'r'},
                                              {"seed", required_argument, nullptr, 's'},
                                              {"shape", required_argument, nullptr, 'p'},
                                              {"memory", required_argument, nullptr, 'm'},
                                              {"ordered", no_argument, nullptr, 'O'},
                                              {"outcome", no_argument, nullptr, 'u'},
                                              {"scratch-limit", required_argument, nullptr, 'S'},
                                              {"folder", required_argument, nullptr, 'f'},
                                              {"partition", no_argument, nullptr, 'P'},
                                              {"timeline", no_argument, nullptr, 'T'},
                                              {"csv", no_argument, nullptr, 'c'},
                                              {"help", no_argument, nullptr, 'h'},
                                              {nullptr, 0, nullptr, 0}};

void print_bench_help() {
  puts(
      "usage: roost bench [OPTION]...\n"
      "\n"
      "Times whole blocking calls on the slowest rank, and checks every answer. Each rank brings\n"
      "keys of its own, and rates count all ranks. The ceiling lines time the memory itself, over\n"
      "a footprint like the table's. Numbers may be written as 1e8.\n"
      "\n"
      "  --only NAME,...    the lines to run (default insert,find-present,find-absent)\n"
      "  --all              run every line, and with no size given, wide entries too\n"
      "  --sweep NAME,...   vary batch, table, load, hit-ratio, shape, width or options (growth,\n"
      "                     outcomes, order and host arrays), or all of them in turn\n"
      "  --partition        time the split for 8 to 4,096 owners, and its reverse; part of --all\n"
      "  --timeline         on several ranks, show when each round's stages ran on the first\n"
      "  --list             describe the lines\n"
      "  --keys N           keys a rank (1e8 on a GPU, 1e7 on the host, fewer if they do not fit)\n"
      "  --key-size B       bytes; one size stands for both, and neither for 4+4 and then 8+8\n"
      "  --value-size B     bytes; 0 makes every table a set\n"
      "  --load F           share of the slots that the keys fill (0.8)\n"
      "  --hit-ratio F      adds the mixed lines, with this share of their keys present (0.5)\n"
      "  --shape NAME       keys are random (default), sequential, strided or packed coordinates\n"
      "  --memory NAME      with a GPU, arrays are device (default), pinned or plain host memory\n"
      "  --ordered          use ordered tables\n"
      "  --outcome          ask the timed calls for each key's outcome\n"
      "  --scratch-limit B  bytes of scratch memory a rank\n"
      "  --folder DIR       where save and load may put their files; all ranks must reach it\n"
      "  --repeats N        report the median of N runs after a warm-up (3)\n"
      "  --seed N           picks the random keys and orders (1)\n"
      "  --csv              write comma-separated values");
}

void print_bench_lines() {
  for (int i = 0; i < bench_line_count; i++) {
    printf("%-18s%s\n", bench_lines[i].name, bench_lines[i].summary);
  }
}

static bool parse_real(const char *text, double low, double high, double *number) {
  char *end = nullptr;
  *number = strtod(text, &end);
  return end != text && *end == '\0' && *number >= low && *number <= high;
}

static bool parse_whole(const char *text, double low, double high, int64_t *number) {
  double real = 0;
  if (!parse_real(text, low, high, &real)) return false;
  *number = (int64_t)real;
  return (double)*number == real;
}

static bool parse_size(const char *text, double low, double high, int64_t *bytes) {
  return parse_whole(text, low, high, bytes) && *bytes % 4 == 0;
}

/* The index of text among the names, or that of the null that ends them. */
static int name_index(const char *const *names, const char *text) {
  int i = 0;
  while (names[i] && strcmp(names[i], text) != 0) i++;
  return i;
}

static bool is_name(const char *name, const char *text, size_t length) {
  return strlen(name) == length && strncmp(name, text, length) == 0;
}

static bool choose_line(const char *text, size_t length, bench_options *o) {
  for (int i = 0; i < bench_line_count; i++) {
    if (is_name(bench_lines[i].name, text, length)) return o->chosen[i] = true;
  }
  return false;
}

static bool choose_sweep(const char *text, size_t length, bench_options *o) {
  bool known = false;
  for (int i = 0; i < SWEEP_COUNT; i++) {
    if (is_name(sweep_names[i], text, length) || is_name("all", text, length)) {
      known = o->swept[i] = true;
    }
  }
  return known;
}

static bool choose_each(const char *names, bool (*choose)(const char *, size_t, bench_options *),
                        bench_options *o) {
  for (;;) {
    size_t length = strcspn(names, ",");
    if (!choose(names, length, o)) return false;
    if (names[length] == '\0') return true;
    names += length + 1;
  }
}

/* This and the next return null, or what the option would have taken. */
static const char *take_words(int letter, const char *text, bench_options *o) {
  switch (letter) {
    case 'p':
      o->shape = (key_shape)name_index(shape_names, text);
      return shape_names[o->shape] ? nullptr : "random, sequential, strided or packed";
    case 'm':
      o->memory = (array_memory)name_index(memory_names, text);
      return memory_names[o->memory] ? nullptr : "device, pinned or plain";
    case 'f':
      o->folder = text;
      return *text ? nullptr : "a folder";
    case 'w':
      return choose_each(text, choose_sweep, o)
                 ? nullptr
                 : "batch, table, load, hit-ratio, shape, width, options or all";
    default:
      return choose_each(text, choose_line, o) ? nullptr : "names from --list";
  }
}

static const char *take_argument(int letter, const char *text, bench_options *o) {
  switch (letter) {
    case 'n':
      return parse_whole(text, 1, 1e11, &o->keys) ? nullptr : "a whole number from 1 to 1e11";
    case 'k':
      return parse_size(text, 4, 64, &o->key_size) ? nullptr : "a multiple of 4 from 4 to 64";
    case 'v':
      return parse_size(text, 0, 4096, &o->value_size) ? nullptr : "a multiple of 4 up to 4096";
    case 'l':
      return parse_real(text, 0.01, 0.95, &o->load) ? nullptr : "a number from 0.01 to 0.95";
    case 'i':
      return parse_real(text, 0, 1, &o->hit_ratio) ? nullptr : "a number from 0 to 1";
    case 'r':
      return parse_whole(text, 1, MOST_REPEATS, &o->repeats) ? nullptr : "a count from 1 to 1000";
    case 's':
      return parse_whole(text, 0, 1e15, &o->seed) ? nullptr : "a whole number from 0 to 1e15";
    case 'S':
      return parse_whole(text, 65536, 1e15, &o->scratch_limit) ? nullptr : "65536 bytes or more";
    default:
      return take_words(letter, text, o);
  }
}

static void take_flag(int letter, bench_options *o) {
  o->ordered |= letter == 'O';
  o->outcome |= letter == 'u';
  o->partition |= letter == 'P' || letter == 'a';
  o->timeline |= letter == 'T';
  o->csv |= letter == 'c';
  o->help |= letter == 'h';
  o->list |= letter == 'L';
  o->all |= letter == 'a';
}

static void fill_in_defaults(bench_options *o) {
  bool any_chosen = o->partition || memchr(o->chosen, true, sizeof o->chosen) ||
                    memchr(o->swept, true, sizeof o->swept);
  bool ratio_given = o->hit_ratio != NOT_GIVEN;
  for (int i = 0; i < bench_line_count; i++) {
    o->chosen[i] |= o->all || (bench_lines[i].headline && !any_chosen);
    o->chosen[i] |= follows_hit_ratio(&bench_lines[i]) && ratio_given;
  }
  if (!ratio_given) o->hit_ratio = 0.5;
  if (o->value_size == NOT_GIVEN) o->value_size = o->key_size;
  if (o->key_size == NOT_GIVEN && o->value_size > 0) o->key_size = o->value_size == 4 ? 4 : 8;
}

static bool complain(bench_options *o, const char *cause, const char *argument) {
  snprintf(o->complaint, sizeof o->complaint, "%s '%s'", cause, argument);
  return false;
}

/* Within a group of letters, as in -xy, getopt has not yet moved past the word at fault. */
static bool complain_of_option(bench_options *o, char **argv, int began_at) {
  bool is_long = optind > began_at && strncmp(argv[optind - 1], "--", 2) == 0;
  const char letter[] = {'-', (char)optopt, '\0'};
  return complain(o, "unknown option", is_long ? argv[optind - 1] : letter);
}

bool parse_bench_options(int argc, char **argv, bench_options *o) {
  *o = (bench_options){.keys = NOT_GIVEN,
                       .key_size = NOT_GIVEN,
                       .value_size = NOT_GIVEN,
                       .hit_ratio = NOT_GIVEN,
                       .load = DEFAULT_LOAD,
                       .repeats = 3,
                       .seed = 1};
  int letter = 0;
  int index = 0;
  for (int at = optind; (letter = getopt_long(argc, argv, ":h", known_options, &index)) != -1;
       at = optind) {
    if (letter == '?') return complain_of_option(o, argv, at);
    if (letter == ':') return complain(o, "a value must follow", argv[optind - 1]);
    if (letter == 'h' || known_options[index].has_arg == no_argument) {
      take_flag(letter, o);
      continue;
    }
    const char *expected = take_argument(letter, optarg, o);
    if (expected) {
      snprintf(o->complaint, sizeof o->complaint, "--%s takes %s, not '%s'",
               known_options[index].name, expected, optarg);
      return false;
    }
  }
  if (optind < argc) return complain(o, "unexpected argument", argv[optind]);
  fill_in_defaults(o);
  return true;
}
