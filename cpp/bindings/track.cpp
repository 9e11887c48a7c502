#include "bindings/arrays.h"
#include "sparsight/track/linker.h"

namespace sparsight::bindings {

void bind_track(py::module_& module) {
  py::class_<Linker>(module, "Linker", py::module_local())
      .def(py::init([](double max_speed, Index max_gap, double confirm, Index max_path) {
        return Linker({max_speed, max_gap, confirm, max_path});
      }))
      .def("live_tracks", &Linker::live_tracks)
      .def("advance", [](Linker& linker, const Dense<double>& rows, const std::array<double, 9>& camera, double frames,
                         double slack) {
        const auto table = image_of(rows);
        require(table.width == 5, "a candidate is x, y, variance, evidence and strength");
        std::vector<Candidate> candidates;
        for (const double* row = table.data; row < table.data + table.size(); row += 5) {
          candidates.push_back({{row[0], row[1]}, row[2], row[3], row[4]});
        }
        std::vector<std::array<std::int64_t, 3>> links;
        for (const Link& link : without_gil([&] { return linker.advance(candidates, camera, frames, slack); })) {
          links.push_back({link.track, link.step, link.index});
        }
        return links;
      });
}

}  // namespace sparsight::bindings
