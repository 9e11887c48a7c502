#include "bindings/arrays.h"
#include "sparsight/image/align.h"

namespace sparsight::bindings {

void bind_image(py::module_& module) {
  py::enum_<Motion>(module, "Motion", py::module_local())
      .value("translation", Motion::kTranslation)
      .value("affine", Motion::kAffine)
      .value("homography", Motion::kHomography);
  module.def("align", [](const Dense<float>& points, const Dense<float>& image, Motion motion, const Homography& start,
                         int max_iterations) {
    const auto points_view = image_of(points), view = image_of(image);
    const Alignment result = without_gil([&] { return align(points_view, view, motion, start, max_iterations); });
    return std::tuple(result.transform, result.quality, result.overlap);
  });
}

}  // namespace sparsight::bindings
