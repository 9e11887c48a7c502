// Light that falls on a part of the scene. It changes the ground's level, and keeps its texture.
#pragma once

#include "sparsight/image/image.h"

namespace sparsight {

// A field of gain from the luma that is `expected` to the one that is `seen`, measured only where that texture still
// shows. False, and no field, if the light is the same.
bool local_gain(ImageView<const float> seen, ImageView<const float> expected, ImageView<const float> noise,
                ImageView<float> gain);

}  // namespace sparsight
