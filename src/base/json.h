// JSON for the types that base/fields.h describes. Slow to compile: include it only in the one
// .cpp file of a module that encodes and decodes.
//
// Field names are the keys, so renaming a field changes the format. Unknown keys are skipped and
// missing ones keep their defaults, so adding a field does not. Durations are milliseconds and
// times are milliseconds since 1970. A variant is its alternative's object plus "type", which is
// that struct's `kType`.
#pragma once

#include <concepts>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>

#include <boost/describe/enumerators.hpp>
#include <boost/describe/members.hpp>
#include <boost/mp11/algorithm.hpp>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "base/time.h"

namespace muster {

template <typename T>
concept DescribedStruct = boost::describe::has_describe_members<T>::value;

template <typename T>
concept DescribedEnum = boost::describe::has_describe_enumerators<T>::value;

// Bytes that are not UTF-8, as a process may print, become U+FFFD.
inline std::string Dump(const nlohmann::json& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

template <typename T>
std::string ToJson(const T& value) {
  return Dump(nlohmann::json(value));
}

// Throws Error if an integer of a T, or of its elements, cannot hold the number that `in` has for
// it. The library would wrap that around.
template <typename T>
void CheckIntegers(const nlohmann::json& in) {
  if constexpr (std::integral<T> && !std::same_as<T, bool> && !std::same_as<T, char>) {
    if (!in.is_number()) return;
    const auto number = in.get<long double>();
    if (number < std::numeric_limits<T>::min() || number > std::numeric_limits<T>::max()) {
      throw Error("the number " + Dump(in) + " is out of range");
    }
  } else if constexpr (requires { typename T::mapped_type; }) {
    if (!in.is_object()) return;
    for (const auto& value : in) CheckIntegers<typename T::mapped_type>(value);
  } else if constexpr (requires { typename T::value_type; } && !std::same_as<T, std::string> &&
                       !std::same_as<T, nlohmann::json>) {
    // A lone value, as an optional has, iterates as itself.
    for (const auto& item : in) CheckIntegers<typename T::value_type>(item);
  }
}

// Throws Error if `text` is not JSON of that shape.
template <typename T>
T FromJson(std::string_view text) {
  try {
    return nlohmann::json::parse(text).get<T>();
  } catch (const nlohmann::json::exception& error) {
    throw Error(error.what());
  }
}

}  // namespace muster

// NOLINTBEGIN(readability-identifier-naming): the library looks these names up.
namespace nlohmann {

template <muster::DescribedStruct T>
struct adl_serializer<T> {
  using Fields = boost::describe::describe_members<T, boost::describe::mod_public>;

  static void to_json(json& out, const T& value) {
    out = json::object();
    boost::mp11::mp_for_each<Fields>([&](auto field) { out[field.name] = value.*field.pointer; });
  }

  static void from_json(const json& in, T& value) {
    if (!in.is_object()) throw muster::Error("expected a JSON object");
    boost::mp11::mp_for_each<Fields>([&](auto field) {
      if (const auto found = in.find(field.name); found != in.end()) {
        muster::CheckIntegers<std::remove_cvref_t<decltype(value.*field.pointer)>>(*found);
        found->get_to(value.*field.pointer);
      }
    });
  }
};

template <muster::DescribedEnum T>
struct adl_serializer<T> {
  using Values = boost::describe::describe_enumerators<T>;

  static void to_json(json& out, T value) {
    boost::mp11::mp_for_each<Values>([&](auto known) {
      if (known.value == value) out = muster::ConstantToSnakeCase(known.name);
    });
  }

  static void from_json(const json& in, T& value) {
    const auto& name = in.get_ref<const std::string&>();
    bool found = false;
    boost::mp11::mp_for_each<Values>([&](auto known) {
      if (muster::ConstantToSnakeCase(known.name) != name) return;
      value = known.value;
      found = true;
    });
    if (!found) throw muster::Error("unknown value '" + name + "'");
  }
};

template <typename... Ts>
struct adl_serializer<std::variant<Ts...>> {
  static void to_json(json& out, const std::variant<Ts...>& value) {
    std::visit(
        [&]<typename T>(const T& alternative) {
          out = alternative;
          out["type"] = T::kType;
        },
        value);
  }

  static void from_json(const json& in, std::variant<Ts...>& value) {
    const auto& type = in.at("type").get_ref<const std::string&>();
    const bool found = ((type == Ts::kType && (value = in.get<Ts>(), true)) || ...);
    if (!found) throw muster::Error("unknown type '" + type + "'");
  }
};

template <typename T>
struct adl_serializer<std::optional<T>> {
  static void to_json(json& out, const std::optional<T>& value) {
    out = value ? json(*value) : json(nullptr);
  }

  static void from_json(const json& in, std::optional<T>& value) {
    value = in.is_null() ? std::nullopt : std::optional<T>(in.get<T>());
  }
};

template <>
struct adl_serializer<muster::Duration> {
  static void to_json(json& out, muster::Duration value) { out = value.count(); }

  static void from_json(const json& in, muster::Duration& value) {
    // Over 280,000 years. Sums of shorter ones cannot overflow.
    constexpr double kLongest = 0x1p53;
    if (const auto count = in.get<double>(); count < -kLongest || count > kLongest) {
      throw muster::Error("the time " + muster::Dump(in) + " is out of range");
    }
    value = muster::Duration(in.get<muster::Duration::rep>());
  }
};

template <>
struct adl_serializer<muster::Time> {
  static void to_json(json& out, muster::Time value) { out = value.time_since_epoch(); }

  static void from_json(const json& in, muster::Time& value) {
    value = muster::Time(in.get<muster::Duration>());
  }
};

}  // namespace nlohmann
// NOLINTEND(readability-identifier-naming)
