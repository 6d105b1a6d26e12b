/* What isl's `configure --with-int=imath-32` finds on any POSIX system with gcc or clang. */
#define USE_IMATH_FOR_MP
#define USE_SMALL_INT_OPT
#define GCC_WARN_UNUSED_RESULT __attribute__((__warn_unused_result__))
#define HAVE___ATTRIBUTE__ 1
#define HAVE_DECL_FFS 1
#define HAVE_DECL_STRCASECMP 1
#define HAVE_DECL_STRNCASECMP 1
#include <isl_config_post.h>
