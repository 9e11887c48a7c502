#include "bindings/arrays.h"
#include "sparsight/rivals/grid_cut.h"
#include "sparsight/rivals/mixture.h"
#include "sparsight/rivals/windows.h"

namespace sparsight::bindings {

void bind_rivals(py::module_& module) {
  module.attr("MIXTURE_SLOTS") = kSlots;
  module.def("cut_grid", [](const Dense<std::int32_t>& lean, std::int32_t pair_cost) {
    const auto image = image_of(lean);
    Dense<std::uint8_t> labels({image.height, image.width});
    without_gil([&, out = labels.mutable_data()] { cut_grid(image, pair_cost, out); });
    return labels;
  });
  module.def(
      "shrink_windows",
      [](Dense<float>& planes, float strength, Index sweeps) {
        const auto view = planes_of(planes);
        without_gil([&, data = planes.mutable_data()] {
          shrink_windows({data, view.count, view.height, view.width}, strength, sweeps);
        });
      },
      py::arg("planes").noconvert(), py::arg("strength"), py::arg("sweeps"));
  module.def("update_mixture",
             [](const Dense<float>& planes, const Dense<float>& draws, Dense<float> state, std::array<float, 4> rates,
                std::array<float, 3> mean, std::array<float, 3> variance) {
               const auto x = planes_of(planes);
               const Index size = x.height * x.width;
               require(x.count <= 3 && draws.size() == size && state.size() == kSlots * (1 + 2 * x.count) * size,
                       "the state does not fit the frame");
               Dense<float> chances({x.height, x.width}), heaviest({x.count, x.height, x.width});
               Dense<std::uint8_t> mask({x.height, x.width});
               without_gil([&, a = state.mutable_data(), b = chances.mutable_data(), c = heaviest.mutable_data(),
                            d = mask.mutable_data()] {
                 update_mixture(x, draws.data(), {rates[0], rates[1], rates[2], rates[3], mean, variance}, a, b, c);
                 propagate_beliefs(x, b, d);
               });
               return py::make_tuple(chances, heaviest, mask);
             });
}

}  // namespace sparsight::bindings
