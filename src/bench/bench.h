/* `roost bench`: times the public calls and checks their answers. */
#ifndef ROOST_BENCH_BENCH_H
#define ROOST_BENCH_BENCH_H

/* Collective over MPI_COMM_WORLD, after MPI_Init; argv[0] is "bench". Returns the exit status:
   0 done, 1 failed or wrong answers, 2 wrong usage. */
int bench_main(int argc, char **argv);

#endif
