#include "bindings/arrays.h"
#include "sparsight/track/tracker.h"

namespace sparsight::bindings {

void bind_track(py::module_& module) {
  py::class_<Tracker>(module, "Tracker", py::module_local())
      .def(py::init([](double max_speed, Index max_gap, double confirm, Index max_path, Index delay) {
        return Tracker({max_speed, max_gap, confirm, max_path}, delay);
      }))
      .def("push",
           [](Tracker& tracker, Index frame, const Dense<double>& rows, const std::array<double, 9>& camera,
              double slack) {
             without_gil([&, candidates = image_of(rows)] { tracker.push(frame, candidates, camera, slack); });
           })
      .def("is_due", &Tracker::is_due)
      .def("release", [](Tracker& tracker, const py::function& judge) {
        const auto points = tracker.release([&](ImageView<const double> rows) {
          return judge(Dense<double>({rows.height, rows.width}, rows.data)).cast<bool>();
        });
        py::list result;
        for (const TrackPoint& p : points)
          result.append(py::make_tuple(p.track, p.at.x, p.at.y, p.bridged, p.candidate));
        return result;
      });
}

}  // namespace sparsight::bindings
