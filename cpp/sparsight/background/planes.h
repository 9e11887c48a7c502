// A frame as the background model holds it: float planes of luma and, for colour, two of chroma about zero.
#pragma once

#include "sparsight/image/image.h"

namespace sparsight {

// `pixels` is grey (one channel) or interleaved RGB (three). Values become (value - offset) * gain. Either kind of
// input may go to one plane or to three; grey has a chroma of exactly zero.
template <class Value>
void to_planes(const Value* pixels, Index channels, float gain, float offset, PlanesView<float> planes);

}  // namespace sparsight
