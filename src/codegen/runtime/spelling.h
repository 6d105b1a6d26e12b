/* How gcc and clang spell what those loops need. */
#ifndef SCOP_MIN
#define SCOP_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SCOP_MAX(a, b) ((a) > (b) ? (a) : (b))
#define SCOP_FLOOR_DIV(a, b) (((a) - ((a) % (b) + (b)) % (b)) / (b))
#ifdef __clang__
#define SCOP_FUNCTION __attribute__((__noinline__))
#define SCOP_LANES _Pragma("clang loop vectorize(assume_safety)")
#define SCOP_SUM
#define SCOP_BLEND(type, bits, test, a, b) ((test) ? (a) : (b))
#define SCOP_GATHER(type, test, cell) ((test) ? (cell) : (type)0)
#define SCOP_GATHER_ROW(type, test, row, column) SCOP_GATHER(type, test, (row)[column])
#define SCOP_FMIN(f, a, b) __builtin_fmin##f(a, b)
#define SCOP_FMAX(f, a, b) __builtin_fmax##f(a, b)
#if __has_builtin(__builtin_elementwise_sqrt)
#define SCOP_SQRT(f, bits, x) __builtin_elementwise_sqrt(x)
#else
#define SCOP_SQRT(f, bits, x) __builtin_sqrt##f(x)
#endif
#else
/* These passes would put branches back into straight-line code before it is vectorized, and make a slow `memset` of a
 * short loop. */
#define SCOP_PASSES "O3", "no-thread-jumps", "no-tree-pre", "no-tree-sink", "no-tree-loop-distribute-patterns"
#ifdef __FAST_MATH__
#define SCOP_FUNCTION __attribute__((__noinline__, __optimize__(SCOP_PASSES)))
#else
#define SCOP_FUNCTION __attribute__((__noinline__, __optimize__(SCOP_PASSES, "fp-contract=off")))
#endif
#ifdef _OPENMP
#define SCOP_LANES _Pragma("omp simd")
#else
#define SCOP_LANES _Pragma("GCC ivdep")
#endif
/* A sum that is unrolled in full before it is vectorized stays scalar. */
#define SCOP_SUM _Pragma("GCC unroll 4")
/* Of `?:` gcc would make a branch again, and move arithmetic under it that it then cannot vectorize. */
#define SCOP_BLEND(type, bits, test, a, b)                                                                        \
  __extension__({                                                                                                 \
    union { type scop_value; bits scop_bits; } scop_a = {a}, scop_b = {b};                                        \
    scop_a.scop_bits = (bits)((scop_a.scop_bits & -(bits)(test)) | (scop_b.scop_bits & ~-(bits)(test)));          \
    scop_a.scop_value;                                                                                            \
  })
/* gcc gathers only without a mask, so the idle lanes load a zero from elsewhere. */
static const long scop_zero __attribute__((__unused__));
#define SCOP_GATHER(type, test, cell)                                                                             \
  (*(__typeof__(&(cell)))SCOP_BLEND(unsigned long, long, test, (unsigned long)&(cell), (unsigned long)&scop_zero))
#define SCOP_GATHER_ROW(type, test, row, column)                                                                  \
  (*(__typeof__(row))SCOP_BLEND(unsigned long, long, test,                                                        \
                                (unsigned long)SCOP_GATHER(type, test, row) + (column) * sizeof(type),            \
                                (unsigned long)&scop_zero))
#if defined(__x86_64__) && defined(__gnu_linux__)
/* What glibc computes. As calls they would keep a loop scalar. */
#define SCOP_FMIN(f, a, b) ((b) != (b) ? (a) : SCOP_MIN(a, b))
#define SCOP_FMAX(f, a, b) ((b) != (b) ? (a) : SCOP_MAX(a, b))
#else
#define SCOP_FMIN(f, a, b) __builtin_fmin##f(a, b)
#define SCOP_FMAX(f, a, b) __builtin_fmax##f(a, b)
#endif
/* Square roots that leave errno alone. */
__extension__ extern _Float32 __builtin_sqrtf32(_Float32) __attribute__((__const__));
__extension__ extern _Float64 __builtin_sqrtf64(_Float64) __attribute__((__const__));
#define SCOP_SQRT(f, bits, x) __builtin_sqrtf##bits(x)
#endif

/* Under -ffast-math, gcc has vector versions of the functions as glibc's <math.h> declares them, but not of its built-in
 * ones. That header defines `_MATH_H` as 1, and others define it as nothing. */
#if defined(__FAST_MATH__) && defined(__gnu_linux__) && !defined(__clang__)
#define SCOP_PASTE(a, b) a##b
#define SCOP_JOIN(a, b) SCOP_PASTE(a, b)
#define SCOP_MATH SCOP_JOIN(SCOP_MATH_, _MATH_H)
#define SCOP_MATH_1(name) (name)
#define SCOP_MATH_(name) __builtin_##name
#define SCOP_MATH__MATH_H(name) __builtin_##name
#else
#define SCOP_MATH(name) __builtin_##name
#endif

/* What both compilers call to divide complex numbers. The two parts of one quotient share a call. */
__extension__ double _Complex scop_divide(double, double, double, double) SCOP_SYMBOL(__divdc3) __attribute__((__const__));
__extension__ float _Complex scop_dividef(float, float, float, float) SCOP_SYMBOL(__divsc3) __attribute__((__const__));
#define SCOP_QUOTIENT(part, call) (__extension__ part call)

#if defined(__clang__) || __GNUC__ >= 13
#define SCOP_SCALAR_RECURRENCES 0
#else
#define SCOP_SCALAR_RECURRENCES 1
#endif

/* Loops get the vectors that they were planned for, whatever the file is compiled for, and run where the processor has
 * them. The multiply-add that comes with those must not be used if the original had none. */
#if defined(__x86_64__) && !defined(__AVX512VL__)
#define SCOP_AVX512 __attribute__((__target__("avx512f,avx512vl,avx512dq,avx512bw")))
#define SCOP_HAS_AVX512 (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw"))
#elif defined(__x86_64__) && !defined(__clang__)
#define SCOP_AVX512 __attribute__((__target__("prefer-vector-width=512")))
#define SCOP_HAS_AVX512 1
#else
#define SCOP_AVX512
#define SCOP_HAS_AVX512 1
#endif
#if defined(__x86_64__) && !defined(__AVX2__)
#define SCOP_AVX2 __attribute__((__target__("avx2")))
#define SCOP_HAS_AVX2 __builtin_cpu_supports("avx2")
#else
#define SCOP_AVX2
#define SCOP_HAS_AVX2 1
#endif
#if defined(__clang__) && defined(__x86_64__) && !defined(__FMA__)
#define SCOP_UNFUSED _Pragma("STDC FP_CONTRACT OFF")
#else
#define SCOP_UNFUSED
#endif

/* New code adds no warning to a build. */
#ifdef __clang__
#define SCOP_QUIET _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Weverything\"")
#else
#define SCOP_IGNORE(warning) _Pragma(#warning)
#define SCOP_QUIET                                                                                                \
  _Pragma("GCC diagnostic push") SCOP_IGNORE(GCC diagnostic ignored "-Wshadow")                                   \
  SCOP_IGNORE(GCC diagnostic ignored "-Wunused-parameter") SCOP_IGNORE(GCC diagnostic ignored "-Wconversion")     \
  SCOP_IGNORE(GCC diagnostic ignored "-Wuninitialized") SCOP_IGNORE(GCC diagnostic ignored "-Wmaybe-uninitialized") \
  SCOP_IGNORE(GCC diagnostic ignored "-Wsign-conversion") SCOP_IGNORE(GCC diagnostic ignored "-Wcast-qual") \
  SCOP_IGNORE(GCC diagnostic ignored "-Warray-bounds")
#endif
#define SCOP_LOUD _Pragma("GCC diagnostic pop")
#endif
