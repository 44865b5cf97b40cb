#include "python/values.h"

#include <pybind11/stl.h>

#include <memory>
#include <string>
#include <vector>

#include "api/fields.h"
#include "api/values/element.h"
#include "api/values/outputs.h"
#include "lutra/values.h"

namespace py = pybind11;

namespace lutra {
namespace {

Element element_from(py::handle given) {
  if (given.is_none()) return {};
  if (py::isinstance<py::float_>(given)) return given.cast<double>();
  if (py::isinstance<py::int_>(given)) {
    int overflow = 0;
    const int64_t whole = PyLong_AsLongLongAndOverflow(given.ptr(), &overflow);
    if (overflow == 0) return whole;
  }
  return std::string(py::str(given));
}

Record record_from(py::handle entries) {
  Record record;
  for (const py::handle entry : entries) {
    const auto [name, value] = entry.cast<std::pair<std::string, py::object>>();
    if (py::isinstance<py::str>(value)) {
      record.push_back({name, std::string(py::str(value))});
      continue;
    }
    std::vector<Element> elements;
    for (const py::handle element : value) elements.push_back(element_from(element));
    record.push_back({name, std::move(elements)});
  }
  return record;
}

Values::Rows rows_from(const py::list& given) {
  auto records = std::make_shared<std::vector<Record>>();
  for (const py::handle entries : given) records->push_back(record_from(entries));
  return [records](uint64_t index) { return (*records)[index]; };
}

/// A fraction is a `float` if that reads back as the same bits, and otherwise a `Decimal`.
py::object number_from(const Value& value, size_t element, const std::string& digits) {
  const Field& field = value.field;
  const double nearest = value.elements[element];
  if (!api::has_fractions(field, element)) return py::int_(py::str(digits));
  constexpr unsigned kWidest = 64;
  const bool is_safe =
      api::is_float(field.type) || (width_of(field.type) < kWidest && !api::scale_of(field, element));
  const auto reads_back = [&] {
    try {
      return api::encode(field, element, nearest).bits == value.bits[element];
    } catch (const api::BadValue&) {
      return false;
    }
  };
  if (is_safe || reads_back()) return py::float_(nearest);
  return py::module_::import("decimal").attr("Decimal")(digits);
}

class ObjectBuilder : public api::OutputVisitor {
 public:
  py::object last_closed;

 private:
  void open(bool is_list) override {
    const py::object container = is_list ? py::object(py::list()) : py::object(py::dict());
    if (!open_.empty()) add(container);
    open_.push_back(container);
  }
  void close(bool) override {
    last_closed = open_.back();
    open_.pop_back();
  }
  void key(std::string_view name) override { key_ = name; }
  void item(const Value& value, size_t element) override {
    const auto [kind, text] = api::item_at(value, element);
    if (kind == api::Item::Kind::Text) return add(py::str(text));
    if (kind == api::Item::Kind::Truth) return add(py::bool_(value.bits[element] != 0));
    add(number_from(value, element, text));
  }

  void add(const py::object& object) {
    if (py::isinstance<py::list>(open_.back())) {
      py::list(open_.back()).append(object);
    } else {
      open_.back()[py::str(key_)] = object;
    }
  }

  std::vector<py::object> open_;
  std::string key_;
};

void bind_fields(py::module_& module) {
  py::class_<Field>(module, "Field")
      .def_readonly("name", &Field::name)
      .def_property_readonly("type", [](const Field& field) { return name_of(field.type); })
      .def_readonly("is_array", &Field::is_array)
      .def_readonly("length", &Field::length)
      .def_property_readonly("shape",
                             [](const Field& field) {
                               py::list lengths;
                               for (const Dimension& dimension : api::dimensions_of(field))
                                 lengths.append(dimension.length);
                               return lengths;
                             })
      .def_property_readonly("labels",
                             [](const Field& field) {
                               py::list names;
                               for (const Label& label : field.notation.labels) names.append(label.name);
                               return names;
                             })
      .def_property_readonly("headings", [](const Field& field) { return field.notation.headings; })
      .def("__repr__", [](const Field& field) { return to_string(field); });
}

}  // namespace

void bind_values(py::module_& module) {
  bind_fields(module);
  py::class_<Fault>(module, "Fault")
      .def_readonly("line", &Fault::line)
      .def_readonly("message", &Fault::message);
  py::class_<Outcome>(module, "Outcome")
      .def_readonly("fault", &Outcome::fault)
      .def("outputs", [](const Outcome& outcome) {
        ObjectBuilder builder;
        builder.visit(outcome.outputs);
        return builder.last_closed;
      });
  py::class_<Values>(module, "Values")
      .def(py::init<>())
      .def("add_file", [](Values& values, const std::string& path,
                          bool by_columns) { by_columns ? values.add_columns(path) : values.add_file(path); })
      .def("add_records",
           [](Values& values, const py::list& records) {
             values.add_records(records.size(), rows_from(records));
           })
      .def("add_rows",
           [](Values& values, const py::list& rows, bool by_columns) {
             by_columns ? values.add_columns(rows.size(), rows_from(rows))
                        : values.add_rows(rows.size(), rows_from(rows));
           })
      .def("set_table_options",
           [](Values& values, const py::list& missing, bool skip_bad_rows, const std::string& decimal) {
             values.set_table_options(
                 {record_from(missing), skip_bad_rows, decimal.size() > 1 ? '?' : decimal[0]});
           });
}

}  // namespace lutra
