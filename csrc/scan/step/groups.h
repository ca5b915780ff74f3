/* A state for each group of a bundle's lines. */
#pragma once

#include "scan/step/worker.h"

/* Gives each group the worker's own states, or what a stream has kept for it. */
void start_groups(worker *w);

/* Saves a stream's states after the last element. */
void end_groups(worker *w);

/* Aims a block at the states of its positions. */
void aim_at_groups(worker *w, step_block *b);

/* For a total. mark_nulls takes the worker's slice, whose flags must have been loaded. */
void mark_nulls(worker *w);
bool is_all_null(const worker *w, ptrdiff_t place);

/* note_groups copies the states that the block will change, and restore_groups puts them back. */
void note_groups(worker *w, const step_block *b);
void restore_groups(worker *w, const step_block *b);
