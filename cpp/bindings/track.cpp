#include "bindings/arrays.h"
#include "sparsight/track/judge.h"
#include "sparsight/track/sharing.h"
#include "sparsight/track/tracker.h"

namespace sparsight::bindings {
namespace {

Picture picture_of(const Dense<std::uint8_t>& pixels, const Dense<std::int32_t>& parts) {
  const Picture picture{pixels.data(), pixels.ndim() == 3 ? 3 : 1, image_of(parts)};
  require(pixels.size() == picture.channels * parts.size(), "the pixels must be grey or RGB, of the mask's size");
  return picture;
}

// From rows of x, y, width, height and reach.
std::vector<Figure> figures_of(const Dense<double>& boxes, const Dense<float>& looks) {
  constexpr Index kCells = kLookCells * kLookCells;
  const ImageView<const double> rows = image_of(boxes);
  require(rows.width == 5 && looks.size() == rows.height * kCells * 4, "each box needs a look");
  std::vector<Figure> figures;
  for (Index i = 0; i < rows.height; ++i) {
    const double* box = rows.row(i);
    figures.push_back(
        {box[0], box[1], box[2], box[3], box[4], reinterpret_cast<const Cell*>(looks.data()) + i * kCells});
  }
  return figures;
}

void bind_sharing(py::module_& module) {
  PYBIND11_NUMPY_DTYPE(Share, figure, part, is_beyond, area, left, top, right, bottom, sum_x, sum_y);
  module.attr("LOOK_CELLS") = kLookCells;
  module.def("share_out", [](const Dense<std::uint8_t>& pixels, Dense<std::int32_t>& parts, Index count,
                             const Dense<double>& boxes, const Dense<float>& looks) {
    std::vector<Figure> figures = figures_of(boxes, looks);
    const auto shares = without_gil([&, picture = picture_of(pixels, parts), out = parts.mutable_data()] {
      place_figures(picture, figures);
      return share_out(picture, figures, count, out);
    });
    std::vector<std::array<double, 2>> places;
    for (const Figure& figure : figures) places.push_back({figure.x, figure.y});
    return py::make_tuple(places, to_numpy(shares));
  });
  module.def("learn_looks", [](const Dense<std::uint8_t>& pixels, const Dense<std::int32_t>& shares,
                               const std::vector<std::int64_t>& holders, const Dense<double>& boxes,
                               const std::vector<float>& rates, Dense<float>& looks) {
    const std::vector<Figure> figures = figures_of(boxes, looks);
    for (std::size_t i = 0; i < figures.size(); ++i) {
      Cell* look = reinterpret_cast<Cell*>(looks.mutable_data()) + i * kLookCells * kLookCells;
      if (rates.at(i) > 0) learn_look(picture_of(pixels, shares), holders, Index(i), figures[i], rates[i], look);
    }
  });
}

}  // namespace

void bind_track(py::module_& module) {
  bind_sharing(module);
  PYBIND11_NUMPY_DTYPE(Candidate, frame, x, y, variance, strength, score, displaced, beside_x, beside_y, is_clipped,
                       core_area, area, left, top, width, height);
  PYBIND11_NUMPY_DTYPE(TrackPoint, track, key, x, y, index, is_last, confidence, reason, candidate, age, unseen);
  module.attr("CLEAR_SCORE") = kClearScore;
  module.attr("CANDIDATE") = py::dtype::of<Candidate>();
  py::class_<TargetJudge>(module, "TargetJudge", py::module_local()).def(py::init<double, double, double>());
  py::class_<Tracker>(module, "Tracker", py::module_local())
      .def(py::init(
          [](double max_speed, Index max_gap, double confirm, Index max_path, Index delay, double width,
             double height) { return Tracker({{max_speed, max_gap, confirm, max_path}, delay, width, height}); }))
      .def("push",
           [](Tracker& tracker, Index frame, const Dense<Candidate>& rows, const Transform& camera, double slack,
              bool is_cut) {
             std::vector<Candidate> candidates(rows.data(), rows.data() + rows.size());
             without_gil([&] { tracker.push(frame, std::move(candidates), camera, slack, is_cut); });
           })
      .def("is_due", &Tracker::is_due)
      .def("present",
           [](Tracker& tracker, const TargetJudge& judge) {
             return to_numpy(without_gil([&] { return tracker.present(judge); }));
           })
      .def("release", [](Tracker& tracker, const TargetJudge& judge) { return to_numpy(tracker.release(judge)); });
}

}  // namespace sparsight::bindings
