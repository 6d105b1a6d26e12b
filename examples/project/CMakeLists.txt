# cmake -B build -DCMAKE_C_COMPILER_LAUNCHER=scop-cc && cmake --build build
cmake_minimum_required(VERSION 3.13)
project(columns C)

add_executable(columns src/main.c src/diffuse.c)
target_include_directories(columns PRIVATE include)
target_compile_options(columns PRIVATE -O3 -march=native -fopenmp -ffp-contract=off -Wall)
target_link_options(columns PRIVATE -fopenmp)
