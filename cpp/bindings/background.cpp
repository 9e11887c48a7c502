#include "bindings/arrays.h"
#include "sparsight/background/coefficients.h"
#include "sparsight/background/evidence.h"
#include "sparsight/background/planes.h"
#include "sparsight/background/regions.h"
#include "sparsight/background/sensor.h"

namespace sparsight::bindings {
namespace {

template <class Value>
void bind_planes(py::module_& module) {
  module.def("to_planes", [](const Dense<Value>& pixels, Index count, float gain, float offset) {
    const Index channels = pixels.ndim() == 3 ? pixels.shape(2) : 1;
    require((pixels.ndim() == 2 || channels == 3) && (count == 1 || count == 3), "expected grey or RGB");
    Dense<float> planes({count, Index(pixels.shape(0)), Index(pixels.shape(1))});
    const PlanesView<float> out{planes.mutable_data(), count, pixels.shape(0), pixels.shape(1)};
    without_gil([&, in = pixels.data()] { to_planes(in, channels, gain, offset, out); });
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
      "remove_stripes",
      [](Dense<float>& remainder, const Dense<std::uint8_t>& seen, float limit) {
        without_gil([&, a = writable_image_of(remainder), b = image_of(seen)] { remove_stripes(a, b, limit); });
      },
      py::arg("remainder").noconvert(), py::arg("seen"), py::arg("limit"));
  module.def("region_strengths", [](const Dense<float>& frame, const Dense<float>& background,
                                    const Dense<float>& noise, const Dense<std::int32_t>& labels, Index count) {
    const auto seen = planes_of(frame), expected = planes_of(background), spread = planes_of(noise);
    return to_numpy(without_gil(
        [&, regions = image_of(labels)] { return region_strengths(seen, expected, spread, regions, count); }));
  });
  module.def("weigh_evidence", [](const Dense<float>& frame, const Dense<float>& background, const Dense<float>& noise,
                                  bool shadows, bool outline) {
    const auto seen = planes_of(frame), expected = planes_of(background), spread = planes_of(noise);
    Dense<float> evidence({seen.height, seen.width});
    const ImageView<float> out{evidence.mutable_data(), seen.height, seen.width};
    without_gil([&] { weigh_evidence(seen, expected, spread, {shadows, outline}, out); });
    return evidence;
  });
}

}  // namespace sparsight::bindings
