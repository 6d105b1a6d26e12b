/* The work that isl has done on this thread.
 *
 * isl's own limit counts allocations and pivots, however long each takes. This meter also counts the entries of
 * matrices and the digits of large numbers. It reads no clock, so it gives the same count on every machine.
 * A tick is about a nanosecond.
 */
#pragma once
#include <stdint.h>

struct isl_meter {
	uint64_t ticks;
	/* Once `ticks` has reached it, every allocation and pivot fails. */
	uint64_t limit;
};

extern _Thread_local struct isl_meter isl_meter;

/* An allocation or a pivot, with the small steps around it. */
static inline void isl_charge_operation(void) { isl_meter.ticks += 128; }

/* A pass over this many entries of a matrix. */
static inline void isl_charge_entries(uint64_t count) { isl_meter.ticks += 2 * count; }

/* A call on numbers that do not fit in 32 bits, which takes this many steps on their digits. */
static inline void isl_charge_digits(uint64_t count) { isl_meter.ticks += 24 + 2 * count; }
