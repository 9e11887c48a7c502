// A frame as the background model holds it: float planes of luma and, for colour, two of chroma about zero.
#pragma once

#include "sparsight/image/image.h"
#include "sparsight/tensor/tensor.h"

namespace sparsight {

// `pixels` has rows, columns, and one channel or those of RGB. Values become (value - offset) * gain. Either kind of
// input may go to one plane or to three; grey has a chroma of exactly zero.
template <class Value>
void to_planes(TensorView<Value> pixels, float gain, float offset, PlanesView<float> planes);

}  // namespace sparsight
