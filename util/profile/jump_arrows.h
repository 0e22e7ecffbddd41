/*
 * The arrows beside a listing. All jumps to one target share a lane, and short ones get the lanes
 * nearest to the code. A jump for which no lane is left shows only its direction.
 */
#pragma once

#include "util/profile/annotation.h"

/* Sets `arrows` from the lines' jumps. */
void jump_arrows_draw(struct annotation *annotation);
