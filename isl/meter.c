#include "meter.h"

_Thread_local struct isl_meter isl_meter = { 0, UINT64_MAX };

struct isl_meter *isl_thread_meter(void) { return &isl_meter; }
