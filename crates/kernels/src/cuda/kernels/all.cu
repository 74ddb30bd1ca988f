// Activations are bf16 and all arithmetic is f32. Widths are multiples of 8, so a thread moves 16 bytes at a time.

#include "attention.cuh"
#include "columns.cuh"
#include "norm.cuh"
#include "optimiser.cuh"
#include "rows.cuh"
