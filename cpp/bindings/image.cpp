#include "bindings/arrays.h"
#include "sparsight/image/align.h"
#include "sparsight/image/filters.h"
#include "sparsight/image/objects.h"
#include "sparsight/image/quantile.h"
#include "sparsight/image/resample.h"
#include "sparsight/image/sums.h"

namespace sparsight::bindings {
namespace {

// A scale's response, noise and background.
using Images = std::tuple<Dense<Half>, Dense<float>, std::optional<Dense<float>>>;

Scale scale_of(const Images& images, Index step) {
  const auto& [response, noise, background] = images;
  return {image_of(response), image_of(noise), image_of(background), step};
}

template <class Value = float, class Filter, class... Arguments>
Dense<Value> filtered(const Filter& filter, const Dense<float>& image, const Arguments&... arguments) {
  const auto in = image_of(image);
  require(in.size() > 0, "expected an image");
  return new_image<Value>(in.height, in.width, [&](auto out) { filter(in, arguments..., out); });
}

void bind_filters(py::module_& module) {
  module.attr("SURROUND_SIGMA") = kSurroundSigma;
  module.def("fine_detail", [](const Dense<float>& image) { return filtered(fine_detail, image); });
  module.def("smoothed_size", [](const Dense<float>& image) { return filtered(smoothed_size, image); });
  module.def("box_mean", [](const Dense<float>& image, int side) { return filtered(box_mean, image, side); });
  module.def("spot_response", [](const Dense<float>& image, const Dense<float>& halved) {
    return filtered([](auto... images) { spot_response(images...); }, image, image_of(halved));
  });
  module.def("known_response", [](const Dense<float>& image, const Dense<float>& halved, const Dense<float>& offset,
                                  const Dense<Half>& known, Index step) {
    return filtered<Half>([](auto... all) { spot_response(all...); }, image, image_of(halved), image_of(offset),
                          image_of(known), step);
  });
  module.def("mark_spots", [](const Dense<float>& image, const Dense<float>& limit) {
    return filtered<std::uint8_t>(mark_spots, image, image_of(limit));
  });
  module.def("widened", [](const Dense<Half>& image, bool zero_gaps) {
    const auto in = image_of(image);
    return new_image(in.height, in.width,
                     [&](auto out) { (zero_gaps ? widen_known : widen)(in.data, in.size(), out.data); });
  });
  module.def("narrowed", [](const Dense<float>& image) {
    return filtered<Half>([](auto in, auto out) { narrow(in.data, in.size(), out.data); }, image);
  });
  module.def("shrink", [](const Dense<float>& image, Index height, Index width) {
    return new_image(height, width, [in = image_of(image)](auto out) { shrink(in, out); });
  });
}

template <class Value>
void bind_quantiles(py::module_& module) {
  module.def("temporal_quantiles", [](const Array<Value>& stack, const std::optional<Array<Value>>& minus,
                                      const std::vector<float>& shares, int least_count, bool magnitudes) {
    const auto planes = spaced_planes_of(stack);
    const auto others = minus ? std::optional(spaced_planes_of(*minus)) : std::nullopt;
    Dense<float> result({Index(shares.size()), planes.height, planes.width});
    const PlanesView<float> out{result.mutable_data(), Index(shares.size()), planes.height, planes.width};
    without_gil([&] { temporal_quantiles(planes, others, {shares, least_count, magnitudes}, out); });
    return result;
  });
}

}  // namespace

void bind_image(py::module_& module) {
  bind_filters(module);
  py::enum_<Motion>(module, "Motion", py::module_local())
      .value("translation", Motion::kTranslation)
      .value("affine", Motion::kAffine)
      .value("homography", Motion::kHomography);
  bind_quantiles<float>(module);
  bind_quantiles<Half>(module);
  module.def(
      "resample",
      [](const Dense<float>& source, const Homography& to_source, float margin, Dense<float>& result) {
        const auto out = writable_image_of(result);
        without_gil([&, in = image_of(source)] { resample(in, to_source, margin, out); });
      },
      py::arg("source"), py::arg("to_source"), py::arg("margin"), py::arg("result").noconvert());
  module.def("noise_scale", [](const Dense<Half>& response, const Dense<float>& noise) {
    return noise_scale(image_of(response), image_of(noise));
  });
  module.attr("SUM_REACH") = kSumReach;
  module.def("sum_terms", [](const Dense<Half>& response, const Dense<float>& noise) {
    const auto in = image_of(response);
    const auto sigmas = image_of(noise);
    return new_image<std::int8_t>(in.height, in.width, [&](auto out) { sum_terms(in, sigmas, out); });
  });
  module.def("sum_along_velocities", [](const std::vector<Dense<std::int8_t>>& terms, Index middle) {
    std::vector<ImageView<const std::int8_t>> in;
    for (const auto& each : terms) in.push_back(image_of(each));
    return new_image<Half>(in.at(0).height, in[0].width, [&](auto out) { sum_along_velocities(in, middle, out); });
  });
  module.def("find_objects", [](const Dense<float>& remainder, const std::optional<Dense<float>>& held_out,
                                const std::vector<Images>& scales, const std::optional<Images>& sums, float threshold) {
    ObjectSearch search{image_of(remainder),
                        image_of(held_out),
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
  module.def("match_in_place", [](const Dense<float>& points, const Dense<float>& image) {
    const Alignment result = without_gil([a = image_of(points), b = image_of(image)] { return match_in_place(a, b); });
    return std::pair(result.quality, result.overlap);
  });
  module.def("align", [](const Dense<float>& points, const Dense<float>& image, Motion motion, const Homography& start,
                         int max_iterations) {
    const auto points_view = image_of(points), view = image_of(image);
    const Alignment result = without_gil([&] { return align(points_view, view, motion, start, max_iterations); });
    return std::tuple(result.transform, result.quality, result.overlap);
  });
}

}  // namespace sparsight::bindings
