/* The steps of the tree's operations, which serve groups and datetimes. They have files of their
 * own, since the two engines each define their own `state`. */
#pragma once

#include "scan/operation.h"

static const op_traits total_traits = {
    .data = 1, .outputs = 1, .formats = ANY_FORMAT, .options = TAKES_ALL};
static const op_traits log_sum_traits = {
    .data = 1, .outputs = 1, .formats = FLOATING, .options = TAKES_ALL};
static const op_traits extreme_traits = {
    .data = 1, .outputs = 1, .formats = ORDERED, .options = TAKES_ALL};
static const op_traits index_traits = {
    .data = 1, .outputs = 1, .results = {RESULT_INDEX}, .formats = ORDERED, .options = TAKES_NAN};

kernel_choice PER_ISA(sum_steps), PER_ISA(product_steps), PER_ISA(duration_sum);
kernel_choice PER_ISA(maximum_steps), PER_ISA(minimum_steps);
kernel_choice PER_ISA(argmax_steps), PER_ISA(argmin_steps), PER_ISA(log_sum_steps);
