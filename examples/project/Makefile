# make CC="scop-cc gcc"
# From another folder: make -f path/to/Makefile CC="scop-cc gcc"
project := $(dir $(lastword $(MAKEFILE_LIST)))
VPATH = $(project)src
CPPFLAGS = -I$(project)include -MMD
CFLAGS = -O3 -march=native -fopenmp -ffp-contract=off -Wall

columns: main.o diffuse.o
	$(CC) $(CFLAGS) $^ -o $@

-include main.d diffuse.d
