#include "bindings/arrays.h"
#include "sparsight/image/align.h"
#include "sparsight/image/objects.h"
#include "sparsight/image/quantile.h"
#include "sparsight/image/resample.h"

namespace sparsight::bindings {
namespace {

// A scale's response, noise and background.
using Images = std::tuple<Dense<float>, Dense<float>, std::optional<Dense<float>>>;

Scale scale_of(const Images& images, Index step) {
  const auto& [response, noise, background] = images;
  return {image_of(response), image_of(noise), background ? std::optional(image_of(*background)) : std::nullopt, step};
}

}  // namespace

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
  module.attr("SUM_REACH") = kSumReach;
  module.def("sum_along_velocities", [](const Dense<float>& responses, Index middle, const Dense<float>& noise) {
    const auto planes = planes_of(responses);
    Dense<float> result({planes.height, planes.width});
    without_gil([&, sigmas = image_of(noise), out = writable_image_of(result)] {
      sum_along_velocities(planes, middle, sigmas, out);
    });
    return result;
  });
  module.def("find_objects", [](const Dense<float>& remainder, const std::optional<Dense<float>>& held_out,
                                const std::vector<Images>& scales, const std::optional<Images>& sums, float threshold) {
    ObjectSearch search{image_of(remainder),
                        held_out ? std::optional(image_of(*held_out)) : std::nullopt,
                        {},
                        sums ? std::optional(scale_of(*sums, 1)) : std::nullopt,
                        threshold};
    for (const Images& images : scales) search.scales.push_back(scale_of(images, Index(1) << search.scales.size()));
    Dense<std::int32_t> labels({search.remainder.height, search.remainder.width});
    const auto objects = without_gil([&, out = labels.mutable_data()] {
      std::fill_n(out, search.remainder.size(), 0);
      return find_objects(search, {out, search.remainder.height, search.remainder.width});
    });
    return py::make_tuple(to_numpy(objects), labels);
  });
  module.def("align", [](const Dense<float>& points, const Dense<float>& image, Motion motion, const Homography& start,
                         int max_iterations) {
    const auto points_view = image_of(points), view = image_of(image);
    const Alignment result = without_gil([&] { return align(points_view, view, motion, start, max_iterations); });
    return std::tuple(result.transform, result.quality, result.overlap);
  });
}

}  // namespace sparsight::bindings
