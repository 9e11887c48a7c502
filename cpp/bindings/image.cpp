#include "bindings/arrays.h"
#include "sparsight/image/align.h"
#include "sparsight/image/peaks.h"
#include "sparsight/image/quantile.h"
#include "sparsight/image/resample.h"

namespace sparsight::bindings {

void bind_image(py::module_& module) {
  py::enum_<Motion>(module, "Motion", py::module_local())
      .value("translation", Motion::kTranslation)
      .value("affine", Motion::kAffine)
      .value("homography", Motion::kHomography);
  module.def("temporal_quantile", [](const Dense<float>& stack, float share, int least_count) {
    const auto planes = planes_of(stack);
    Dense<float> result({planes.height, planes.width});
    const ImageView<float> out{result.mutable_data(), planes.height, planes.width};
    without_gil([&] { temporal_quantile(planes, share, least_count, out); });
    return result;
  });
  module.def(
      "resample",
      [](const Dense<float>& source, const Homography& to_source, float margin, Dense<float>& result) {
        const ImageView<float> out{result.mutable_data(), image_of(result).height, image_of(result).width};
        without_gil([&, in = image_of(source)] { resample(in, to_source, margin, out); });
      },
      py::arg("source"), py::arg("to_source"), py::arg("margin"), py::arg("result").noconvert());
  module.def("find_peaks", [](const Dense<float>& response, const Dense<float>& noise, const Dense<float>& context,
                              float noise_scale, float threshold) {
    const auto values = image_of(response), spread = image_of(noise), surroundings = image_of(context);
    const std::vector<Peak> peaks =
        without_gil([&] { return find_peaks(values, spread, surroundings, noise_scale, threshold); });
    return Dense<float>({peaks.size(), sizeof(Peak) / sizeof(float)}, reinterpret_cast<const float*>(peaks.data()));
  });
  module.def("align", [](const Dense<float>& points, const Dense<float>& image, Motion motion, const Homography& start,
                         int max_iterations) {
    const auto points_view = image_of(points), view = image_of(image);
    const Alignment result = without_gil([&] { return align(points_view, view, motion, start, max_iterations); });
    return std::tuple(result.transform, result.quality, result.overlap);
  });
}

}  // namespace sparsight::bindings
