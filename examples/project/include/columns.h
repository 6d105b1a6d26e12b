#ifndef COLUMNS_H
#define COLUMNS_H

#define LEVELS 60

/* Advances each of `count` columns by one implicit step of heat diffusion. */
void diffuse(int count, double rate, double heat[][LEVELS]);

#endif
