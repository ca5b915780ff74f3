/* The kernels for times of those operations whose numbers go through the tree. */
#pragma once

#include "scan/operation.h"

kernel_choice PER_ISA(duration_sum), PER_ISA(time_maximum), PER_ISA(time_minimum);
