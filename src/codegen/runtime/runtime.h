/* Scratch memory, threads and timing for the loops that scop-expand has generated. */
#ifndef SCOP_RUNTIME
#define SCOP_RUNTIME
#define SCOP_STATIC static __attribute__((__unused__))
#define SCOP_FENCE(reachable) __asm__ __volatile__("" : : "r"(reachable) : "memory")

/* Functions of the libraries have names of their own here, so that a program's macros and declarations cannot get in the
 * way. */
#define SCOP_QUOTE(text) #text
#define SCOP_LABEL(prefix, name) __asm__(SCOP_QUOTE(prefix) #name)
#define SCOP_SYMBOL(name) SCOP_LABEL(__USER_LABEL_PREFIX__, name)
int scop_clock(long *, int) SCOP_SYMBOL(timespec_get);

/* In nanoseconds. */
SCOP_STATIC long scop_now(void) {
  long time[2] = {0, 0};
  scop_clock(time, 1);
  return time[0] * 1000000000 + time[1];
}

/* A region that runs often races its new code against the original now and then, and keeps to the faster. Both give the
 * same results, so an estimate that is wrong costs only the runs before the first race. Each thread has its own record,
 * and problems of very different sizes have their own races. Races are set by counts of runs, so that the threads of the
 * program's own team hold them together. */
struct scop_race {
  unsigned runs, due;  /* The next race starts once `runs` has reached `due`. */
  unsigned fastest[2]; /* The time for each estimated cycle: of the new code, and of the original. */
};
struct scop_record {
  struct scop_race races[8], *race; /* The race whose run is being timed, if any. */
  long start;
  unsigned long cycles;
};

/* How many records have such a run. All other runs need not even find theirs. */
SCOP_STATIC int scop_racing;

/* Whether the new code is to run. `cycles` is the estimate for the original, and `expected` that for the new code. The more
 * is to be gained, the later the first race. */
SCOP_STATIC int scop_choose(struct scop_record *record, unsigned long cycles, unsigned long expected) {
  struct scop_race *race = &record->races[(unsigned)(63 - __builtin_clzl(cycles | 1)) / 2 % 8];
  if (!race->due) {
    unsigned long gain = 4 * cycles / (expected | 1);
    race->due = 3 + (unsigned)(gain < 16 ? gain * gain / 4 : gain < 1000000 ? 4 * gain : 4000000);
  }
  if (++race->runs < race->due) return race->fastest[0] <= race->fastest[1];
  if (race->runs == race->due) race->fastest[0] = race->fastest[1] = ~0u;
  if (!record->race) __atomic_fetch_add(&scop_racing, 1, __ATOMIC_RELAXED);
  record->race = race, record->cycles = cycles, record->start = scop_now();
  return (race->runs - race->due) % 2 == 0;
}

/* A race has three runs of each, or one if the new code is far ahead. */
SCOP_STATIC __attribute__((__noinline__)) void scop_note_time(struct scop_record *record) {
  struct scop_race *race = record->race;
  unsigned long time, is_original;
  if (!race) return;
  time = (unsigned long)(scop_now() - record->start) * 4096 / (record->cycles | 1);
  is_original = (race->runs - race->due) % 2;
  /* Between runs of the new code, the original finds cold caches and spinning threads. */
  if (is_original) time -= time / 4;
  if (time < race->fastest[is_original]) race->fastest[is_original] = (unsigned)time;
  if (is_original && (race->runs >= race->due + 5 || race->fastest[0] < race->fastest[1] / 2)) {
    race->runs = 0;
    if (race->due < 100000000) race->due *= 8;
  }
  record->race = 0;
  __atomic_fetch_sub(&scop_racing, 1, __ATOMIC_RELAXED);
}

/* Follows the region, whichever version has run. */
SCOP_STATIC void scop_finish(struct scop_record *record) {
  if (__builtin_expect(__atomic_load_n(&scop_racing, __ATOMIC_RELAXED), 0)) scop_note_time(record);
}

struct scop_team;
/* Runs the iterations from `first` up to `end`. `memory` is scratch for this thread alone. */
typedef void scop_task(void *frame, long first, long end, char *memory, struct scop_team *team);

#if defined(_OPENMP) && !defined(SCOP_SERIAL) && (defined(__x86_64__) || defined(__aarch64__)) && \
    (defined(__linux__) || defined(__APPLE__))
/* What the `omp_` functions answer decides only how many threads are asked for. */
void scop_parallel(void (*)(void *), void *, unsigned, unsigned) SCOP_SYMBOL(GOMP_parallel);
int scop_max_threads(void) SCOP_SYMBOL(omp_get_max_threads);
int scop_processors(void) SCOP_SYMBOL(omp_get_num_procs);
int scop_in_parallel(void) SCOP_SYMBOL(omp_in_parallel);
int scop_process(void) SCOP_SYMBOL(getpid);
int scop_yield(void) SCOP_SYMBOL(sched_yield);
#ifdef __APPLE__
int *scop_errno(void) SCOP_SYMBOL(__error);
#else
int *scop_errno(void) SCOP_SYMBOL(__errno_location);
#endif

/* The floating-point environment as one word: rounding, flushing and traps, and the flags of exceptions. */
#ifdef __x86_64__
#define SCOP_FLAGS 0x3ful
#define SCOP_PAUSE "pause"
SCOP_STATIC unsigned long scop_environment(void) {
  unsigned word;
  __asm__ __volatile__("stmxcsr %0" : "=m"(word) : : "memory");
  return word;
}
SCOP_STATIC void scop_set_environment(unsigned long environment) {
  unsigned word = (unsigned)environment;
  __asm__ __volatile__("ldmxcsr %0" : : "m"(word) : "memory");
}
#else
#define SCOP_FLAGS 0xffffffff00000000ul
#define SCOP_PAUSE "yield"
SCOP_STATIC unsigned long scop_environment(void) {
  unsigned long control, status;
  __asm__ __volatile__("mrs %0, fpcr; mrs %1, fpsr" : "=r"(control), "=r"(status) : : "memory");
  return control | status << 32;
}
SCOP_STATIC void scop_set_environment(unsigned long environment) {
  __asm__ __volatile__("msr fpcr, %0; msr fpsr, %1" : : "r"(environment & ~SCOP_FLAGS), "r"(environment >> 32) : "memory");
}
#endif

/* One team serves a whole region. Its leader runs the region, and posts each parallel loop as a job of `chunks`
 * chunks for each thread. A thread takes its own chunks and then those of the others, so the leader waits only for
 * chunks that have been started, never for a thread that has no core. */
struct scop_queue {
  long taken, padding[15];
};
struct scop_team {
  struct scop_queue *queues;
  scop_task *region, *task;
  void *frame;
  char *memory;
  int *leaders_errno;
  unsigned long environment;
  long threads, bytes, iterations, chunks, padding[8];
  long posted, dismissed, more_padding[14]; /* `posted` counts the chunks of one queue over all jobs. */
  long finished, joined, last_error;        /* `last_error` is a chunk's number times 4096 plus its errno. */
  unsigned long raised;
  long useful; /* The nanoseconds that the leader would have needed alone. */
};

/* The process that may use threads: they do not survive a fork. */
SCOP_STATIC int scop_owner;
/* The cycles of work to do alone before a team is tried: the first must pay for creating its threads, and one that
 * has lost time, as it does on a busy machine, must make up for that many times over. */
SCOP_STATIC long scop_rest = 2000000;
/* The number of processors, kept because OpenMP makes a system call each time that it is asked. */
SCOP_STATIC long scop_cores;

__attribute__((__constructor__)) static void scop_note_owner(void) { scop_owner = scop_process(); }

SCOP_STATIC void scop_wait(long spins) {
  if (spins < 2000) __asm__ __volatile__(SCOP_PAUSE);
  else scop_yield();
}

/* The threads for `cycles` of work, of which each must have `least`. With 0 for that, all of OpenMP's. */
SCOP_STATIC long scop_threads(unsigned long cycles, unsigned long least) {
  long threads, rest, cores;
  if (cycles < 2 * least || (threads = scop_max_threads()) < 2 || scop_in_parallel()) return 1;
  if (least && (rest = __atomic_load_n(&scop_rest, __ATOMIC_RELAXED)) > 0) {
    rest = cycles < (unsigned long)rest ? rest - (long)cycles : 0;
    __atomic_store_n(&scop_rest, rest, __ATOMIC_RELAXED);
    if (rest) return 1;
  }
  if (!scop_owner) scop_note_owner();
  if (scop_owner != scop_process()) return 1;
  if (!least) return threads;
  if (!(cores = __atomic_load_n(&scop_cores, __ATOMIC_RELAXED)))
    __atomic_store_n(&scop_cores, cores = scop_processors(), __ATOMIC_RELAXED);
  return cores < 1 ? 1 : cores < threads ? cores : threads;
}

/* Runs chunks of the posted job until none is left to start, and returns how many. */
SCOP_STATIC long scop_work(struct scop_team *team, long thread, long posted) {
  long done = 0, turn;
  int *error = scop_errno(), before = *error;
  for (turn = 0; turn < team->threads; turn++) {
    long queue = (thread + turn) % team->threads, *taken = &team->queues[queue].taken;
    long next = __atomic_load_n(taken, __ATOMIC_RELAXED);
    while (next < posted) {
      long chunk, all, seen;
      if (!__atomic_compare_exchange_n(taken, &next, next + 1, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) continue;
      chunk = (queue + 1) * team->chunks - (posted - next++), all = team->threads * team->chunks;
      *error = 0;
      team->task(team->frame, chunk * team->iterations / all, (chunk + 1) * team->iterations / all,
                 team->memory + thread * team->bytes, 0);
      /* The error that the original would have reported last is that of the latest chunk. */
      for (seen = 0; *error && seen < chunk * 4096 + *error;)
        if (__atomic_compare_exchange_n(&team->last_error, &seen, chunk * 4096 + *error, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
          break;
      __atomic_fetch_add(&team->finished, 1, __ATOMIC_RELEASE);
      done++;
    }
  }
  *error = before;
  return done;
}

/* Runs a parallel loop of so many iterations and cycles. `team` is null if there is none. */
SCOP_STATIC void scop_share(scop_task *task, void *frame, long iterations, unsigned long cycles, char *memory,
                            struct scop_team *team) {
  long start, worked, done, all, spins = 0;
  if (!team || iterations < 2 || cycles < 16000) {
    task(frame, 0, iterations, memory, 0);
    return;
  }
  team->task = task, team->iterations = iterations, team->finished = team->last_error = 0;
  cycles /= 16000 * (unsigned long)team->threads;
  team->chunks = cycles < 1 ? 1 : cycles < 32 ? (long)cycles : 32;
  all = team->chunks * team->threads, start = scop_now();
  __atomic_store_n(&team->posted, team->posted + team->chunks, __ATOMIC_RELEASE);
  done = scop_work(team, 0, team->posted), worked = scop_now() - start;
  while (__atomic_load_n(&team->finished, __ATOMIC_ACQUIRE) < all) scop_wait(spins++);
  team->useful += (done ? worked * all / done : 0) - (scop_now() - start);
  if (team->last_error) *team->leaders_errno = (int)(team->last_error % 4096);
}

SCOP_STATIC void scop_member(void *argument) {
  struct scop_team *team = (struct scop_team *)argument;
  long thread = __atomic_fetch_add(&team->joined, 0, __ATOMIC_ACQUIRE), seen = 0, posted, spins = 0;
  unsigned long own = scop_environment();
  if (scop_errno() == team->leaders_errno) {
    long start = scop_now();
    *team->leaders_errno = (int)team->last_error;
    team->region(team->frame, 0, 1, team->memory, team);
    team->last_error = *team->leaders_errno, team->useful += scop_now() - start;
    __atomic_store_n(&team->dismissed, 1, __ATOMIC_RELEASE);
  } else {
    thread = 1 + __atomic_fetch_add(&team->joined, 1, __ATOMIC_RELAXED);
    scop_set_environment(team->environment & ~SCOP_FLAGS);
    while (!__atomic_load_n(&team->dismissed, __ATOMIC_ACQUIRE))
      if ((posted = __atomic_load_n(&team->posted, __ATOMIC_ACQUIRE)) == seen) scop_wait(spins++);
      else scop_work(team, thread, seen = posted), spins = 0;
  }
  __atomic_fetch_or(&team->raised, scop_environment() & SCOP_FLAGS, __ATOMIC_RELEASE);
  scop_set_environment(own);
}

/* `memory` starts with a queue for each thread. */
SCOP_STATIC void scop_lead(scop_task *region, void *frame, long threads, char *memory, long bytes) {
  struct scop_team team;
  long start = scop_now(), lost;
  __builtin_memset(&team, 0, sizeof team);
  team.queues = (struct scop_queue *)__builtin_memset(memory, 0, (unsigned long)threads * sizeof *team.queues);
  team.region = region, team.frame = frame, team.threads = threads, team.bytes = bytes;
  team.memory = (char *)(team.queues + threads);
  team.leaders_errno = scop_errno(), team.last_error = *team.leaders_errno, team.environment = scop_environment();
  __atomic_store_n(&team.joined, 0, __ATOMIC_RELEASE);
  scop_parallel(scop_member, &team, (unsigned)threads, 0);
  scop_set_environment(team.environment | __atomic_load_n(&team.raised, __ATOMIC_ACQUIRE));
  lost = scop_now() - start - team.useful;
  if (lost > 0) __atomic_store_n(&scop_rest, 64 * lost, __ATOMIC_RELAXED);
  *team.leaders_errno = (int)team.last_error;
}
#define SCOP_RUN(region, frame, threads, memory, bytes) \
  (threads > 1 ? scop_lead(region, frame, threads, memory, bytes) : region(frame, 0, 1, memory + 128, 0))
#else
SCOP_STATIC long scop_threads(unsigned long cycles, unsigned long least) { return (void)cycles, (void)least, 1; }
SCOP_STATIC void scop_share(scop_task *task, void *frame, long iterations, unsigned long cycles, char *memory,
                            struct scop_team *team) {
  (void)cycles, task(frame, 0, iterations, memory, team);
}
#define SCOP_RUN(region, frame, threads, memory, bytes) region(frame, 0, 1, memory + 128, 0)
#endif

/* Runs a region, unless there is no memory for it. The first word of `frame` is set to `shared` bytes for all threads,
 * and each thread gets `own` bytes. Both are multiples of 64. Little memory is taken from the stack. */
SCOP_STATIC __attribute__((__noinline__)) int scop_run(scop_task *region, void *frame, long threads, long shared, long own) {
  char little[32768], *block = little, *memory;
  unsigned long bytes = (unsigned long)(64 + shared + threads * (128 + own));
  if (bytes > sizeof little && !(block = (char *)__builtin_malloc(bytes))) return 0;
  memory = *(char **)frame = block + -(unsigned long)block % 64;
  memory += shared;
  /* The tasks may access the program's arrays by other types than it does. */
  SCOP_FENCE(frame);
  SCOP_RUN(region, frame, threads, memory, own);
  SCOP_FENCE(frame);
  if (block != little) __builtin_free(block);
  return 1;
}
#endif
