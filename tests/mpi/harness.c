// The C functions that the MPI test programs call. HEADER is the library's own header.
#include HEADER
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// One write keeps the lines of different ranks apart.
void report(int64_t value) {
  char line[32];
  int length = snprintf(line, sizeof line, "%lld\n", (long long)value);
  if (write(STDOUT_FILENO, line, length) != length) _exit(3);
}

void return_errors(void) { MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN); }

// No float of any width that is made of these bytes is NaN or subnormal.
void fill_bytes(unsigned char *bytes, int64_t count, int64_t seed) {
  for (int64_t at = 0; at < count; at++) bytes[at] = 0x20 + (at * 7 + at / 31 + seed) % 31;
}

void print_bytes(const unsigned char *bytes, int64_t count) {
  for (int64_t at = 0; at < count; at++) printf("%02x", bytes[at]);
  puts(".");
  fflush(stdout);
}

#ifdef PATIENCE
// Every send waits for its receive, and a rank that still runs after PATIENCE seconds says so and ends the job.
#include <signal.h>

static MPI_Comm last_barrier;

static void give_up(int signal) {
  (void)signal;
  _exit(write(STDOUT_FILENO, "hangs\n", 6) == 6 ? 1 : 3);
}

int MPI_Init(int *argc, char ***argv) {
  PMPI_Init(argc, argv);
  MPI_Comm_dup(MPI_COMM_WORLD, &last_barrier);
  signal(SIGALRM, give_up);
  alarm(PATIENCE);
  return MPI_SUCCESS;
}

int MPI_Finalize(void) {
  MPI_Barrier(last_barrier);
  alarm(0);
  return PMPI_Finalize();
}

int MPI_Send(const void *buf, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm) {
  return MPI_Ssend(buf, count, type, dest, tag, comm);
}

int MPI_Isend(const void *buf, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm, MPI_Request *request) {
  return MPI_Issend(buf, count, type, dest, tag, comm, request);
}
#endif
