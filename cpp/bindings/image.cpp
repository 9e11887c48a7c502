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
  module.def("temporal_quantiles", [](const Array<float>& stack, const std::optional<Array<float>>& minus,
                                      const std::vector<float>& shares, int least_count, bool magnitudes) {
    const auto planes = spaced_planes_of(stack);
    const auto others = minus ? std::optional(spaced_planes_of(*minus)) : std::nullopt;
    Dense<float> result({Index(shares.size()), planes.height, planes.width});
    const PlanesView<float> out{result.mutable_data(), Index(shares.size()), planes.height, planes.width};
    without_gil([&] { temporal_quantiles(planes, others, {shares, least_count, magnitudes}, out); });
    return result;
  });
  module.def(
      "resample",
      [](const Dense<float>& source, const Homography& to_source, float margin, Dense<float>& result) {
        const auto out = writable_image_of(result);
        without_gil([&, in = image_of(source)] { resample(in, to_source, margin, out); });
      },
      py::arg("source"), py::arg("to_source"), py::arg("margin"), py::arg("result").noconvert());
  module.def("noise_scale", [](const Dense<float>& response, const Dense<float>& noise) {
    return noise_scale(image_of(response), image_of(noise));
  });
  module.def("find_peaks",
             [](const Dense<float>& responses, const Dense<float>& noise, const std::optional<Dense<float>>& contexts,
                const std::optional<Dense<float>>& added, float threshold) {
               const PeakSearch search{planes_of(responses), image_of(noise),
                                       contexts ? std::optional(planes_of(*contexts)) : std::nullopt,
                                       added ? std::optional(image_of(*added)) : std::nullopt, threshold};
               return to_numpy(without_gil([&] { return find_peaks(search); }));
             });
  module.def("align", [](const Dense<float>& points, const Dense<float>& image, Motion motion, const Homography& start,
                         int max_iterations) {
    const auto points_view = image_of(points), view = image_of(image);
    const Alignment result = without_gil([&] { return align(points_view, view, motion, start, max_iterations); });
    return std::tuple(result.transform, result.quality, result.overlap);
  });
}

}  // namespace sparsight::bindings
