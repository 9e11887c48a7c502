#include "bindings/arrays.h"
#include "sparsight/background/coefficients.h"
#include "sparsight/background/evidence.h"
#include "sparsight/background/light.h"
#include "sparsight/background/local_light.h"
#include "sparsight/background/low_rank.h"
#include "sparsight/background/planes.h"
#include "sparsight/background/regions.h"
#include "sparsight/background/regression.h"
#include "sparsight/background/sensor.h"

namespace sparsight::bindings {
namespace {

template <class Value>
void bind_planes(py::module_& module) {
  module.def("to_planes", [](const Array<Value>& pixels, Index count, float gain, float offset) {
    const auto in = view_of(pixels);
    require((in.shape[2] == 1 || in.shape[2] == 3) && (count == 1 || count == 3), "expected grey or RGB");
    Dense<float> planes({count, Index(pixels.shape(0)), Index(pixels.shape(1))});
    const PlanesView<float> out{planes.mutable_data(), count, pixels.shape(0), pixels.shape(1)};
    without_gil([&] { to_planes(in, gain, offset, out); });
    return planes;
  });
}

}  // namespace

void bind_background(py::module_& module) {
  bind_planes<std::uint8_t>(module);
  bind_planes<std::uint16_t>(module);
  bind_planes<float>(module);
  module.def("fit_coefficients", [](const Dense<float>& design, const Dense<float>& target) {
    const Coefficients fit =
        without_gil([a = planes_of(design), b = image_of(target)] { return fit_coefficients(a, b); });
    return py::make_tuple(to_numpy(fit.values), fit.error);
  });
  module.def(
      "match_light",
      [](Dense<float>& image, const Dense<float>& base) {
        without_gil([a = writable_image_of(image), b = image_of(base)] { match_light(a, b); });
      },
      py::arg("image").noconvert(), py::arg("base"));
  module.def(
      "subtract_base",
      [](Dense<float>& image, const Dense<float>& base, float limit) {
        const auto own = writable_image_of(image);
        return new_image<Half>(own.height, own.width,
                               [&, other = image_of(base)](auto out) { subtract_base(own, other, limit, out); });
      },
      py::arg("image").noconvert(), py::arg("base"), py::arg("limit"));
  module.def(
      "subtract_low_rank",
      [](Array<Half>& band, const Array<std::uint8_t>& spots, const Dense<float>& limit, float sigma) {
        without_gil([&, a = writable_planes_of(band), b = spaced_planes_of(spots), c = image_of(limit)] {
          subtract_low_rank(a, b, c, sigma);
        });
      },
      py::arg("band").noconvert(), py::arg("spots"), py::arg("limit"), py::arg("sigma"));
  module.def("region_strengths", [](const Dense<float>& frame, const Dense<float>& background,
                                    const Dense<float>& noise, const Dense<std::int32_t>& labels, Index count) {
    const auto seen = planes_of(frame), expected = planes_of(background), spread = planes_of(noise);
    return to_numpy(without_gil(
        [&, regions = image_of(labels)] { return region_strengths(seen, expected, spread, regions, count); }));
  });
  module.def("weigh_evidence", [](const Dense<float>& frame, const Dense<float>& background, const Dense<float>& noise,
                                  bool shadows, bool outline) {
    const auto seen = planes_of(frame), expected = planes_of(background), spread = planes_of(noise);
    return new_image(seen.height, seen.width,
                     [&](auto out) { weigh_evidence(seen, expected, spread, {shadows, outline}, out); });
  });
  module.def(
      "squared_distance", [](const Dense<float>& frame, const Dense<float>& background, const Array<float>& noise) {
        const auto seen = planes_of(frame), expected = planes_of(background), spread = spaced_planes_of(noise);
        return new_image(seen.height, seen.width, [&](auto out) { squared_distance(seen, expected, spread, out); });
      });
  module.def("local_gain", [](const Dense<float>& seen, const Dense<float>& expected, const Dense<float>& noise) {
    const auto own = image_of(seen), usual = image_of(expected), spread = image_of(noise);
    bool has_changed = false;
    const auto gain =
        new_image(own.height, own.width, [&](auto out) { has_changed = local_gain(own, usual, spread, out); });
    return has_changed ? std::optional(gain) : std::nullopt;
  });
  module.attr("FLARE") = kFlare;
  module.def("light_background", [](const Dense<float>& basis, const std::vector<float>& weights, float offset,
                                    const std::optional<Dense<float>>& field, Index top, Index left, Index height,
                                    Index width) {
    require(basis.ndim() == 4, "expected an array with four axes");
    const Index planes = basis.shape(1);
    const PlanesView<const float> in{basis.data(), basis.shape(0) * planes, basis.shape(2), basis.shape(3)};
    Dense<float> result({planes, height, width});
    const PlanesView<float> out{result.mutable_data(), planes, height, width};
    without_gil([&, light = Light{weights, offset, image_of(field)}] { light_background(in, light, top, left, out); });
    return result;
  });
  module.def(
      "learn_frame", [](const Array<float>& frame, const Array<float>& background, const Array<float>& noise,
                        const Dense<std::uint8_t>& limits, float step, Array<float>& mean, Array<float>& variance) {
        const auto seen = spaced_planes_of(frame), expected = spaced_planes_of(background),
                   spread = spaced_planes_of(noise);
        const auto means = writable_planes_of(mean), squares = writable_planes_of(variance);
        without_gil([&, most = image_of(limits)] { learn_frame(seen, expected, spread, most, step, means, squares); });
      });
  module.def("add_observation", [](Array<float>& sums, const Array<float>& frame, const Array<float>& background,
                                   const Array<float>& noise, const Dense<std::uint8_t>& weight,
                                   const std::vector<float>& regressors, float limit, float gain, float offset) {
    const Observation observation{spaced_planes_of(frame),
                                  spaced_planes_of(background),
                                  spaced_planes_of(noise),
                                  image_of(weight),
                                  regressors,
                                  limit,
                                  gain,
                                  offset};
    without_gil([&, out = writable_planes_of(sums)] { add_observation(observation, out); });
  });
}

}  // namespace sparsight::bindings
