#include "bindings/arrays.h"
#include "sparsight/tree/prox.h"
#include "sparsight/tree/slic.h"

namespace sparsight::bindings {
namespace {

using Indices = Dense<std::int32_t>;

const std::uint8_t* bytes_of(const Dense<bool>& mask, PlanesView<const float> image) {
  require(mask.size() == image.size(), "the mask must have the size of the image");
  return reinterpret_cast<const std::uint8_t*>(mask.data());
}

template <class Real>
void bind_prox(py::module_& module) {
  module.def("tree_prox", [](const Dense<Real>& values, const Indices& parents, const Indices& owners,
                             const Dense<Real>& group_thresholds, const Dense<Real>& leaf_thresholds, GroupNorm norm) {
    const auto items = image_of(values);
    require(owners.size() == items.height, "the tree needs one owner for each item");
    require(group_thresholds.size() == parents.size(), "the tree needs one weight for each group");
    require(leaf_thresholds.size() == 1 || leaf_thresholds.size() == items.height,
            "leaves need one weight, or one each");
    const GroupTree tree{parents.data(), parents.size(), owners.data(), owners.size()};
    const TreeThresholds<Real> thresholds{group_thresholds.data(), leaf_thresholds.data(), leaf_thresholds.size() != 1};
    Dense<Real> result({items.height, items.width});
    without_gil([&, out = result.mutable_data()] { tree_prox(tree, thresholds, norm, items.width, items.data, out); });
    return result;
  });
}

}  // namespace

void bind_tree(py::module_& module) {
  py::enum_<GroupNorm>(module, "GroupNorm", py::module_local())
      .value("l2", GroupNorm::kL2)
      .value("max", GroupNorm::kMax);
  bind_prox<float>(module);
  bind_prox<double>(module);
  module.def("slic_labels",
             [](const Dense<float>& colour, double step, double compactness, int iterations, Index least_size) {
               const auto planes = planes_of(colour);
               Indices labels({planes.height, planes.width});
               without_gil([&, out = labels.mutable_data()] {
                 label_connected(slic(planes, nullptr, {step, compactness, iterations}), least_size,
                                 {out, planes.height, planes.width});
               });
               return labels;
             });
  module.def("slic", [](const Dense<float>& colour, const Dense<bool>& wanted, double step, double compactness,
                        int iterations) {
    const auto planes = planes_of(colour);
    const auto* bytes = bytes_of(wanted, planes);
    const Superpixels result = without_gil([&] { return slic(planes, bytes, {step, compactness, iterations}); });
    return py::make_tuple(to_numpy(result.pixels), to_numpy(result.starts));
  });
  module.def("divide", [](const Dense<float>& colour, const Dense<bool>& wanted, const Indices& pixels,
                          const Indices& starts, double compactness, int iterations) {
    const auto planes = planes_of(colour);
    const auto* bytes = bytes_of(wanted, planes);
    const Superpixels whole{{pixels.data(), pixels.data() + pixels.size()},
                            {starts.data(), starts.data() + starts.size()}};
    std::vector<std::int32_t> parents;
    const Superpixels parts =
        without_gil([&] { return divide(planes, bytes, whole, {1, compactness, iterations}, parents); });
    return py::make_tuple(to_numpy(parts.pixels), to_numpy(parts.starts), to_numpy(parents));
  });
}

}  // namespace sparsight::bindings
