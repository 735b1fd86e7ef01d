#include "spec/rules.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

namespace muster::spec {
namespace {

constexpr double kMaxGpus = 1024;
constexpr double kMaxAmount = 1e14;  // 100 TB of memory, which in units still fits 64 bits.

template <typename T>
void Store(std::optional<T> value, T& target) {
  if (value) target = std::move(*value);
}

bool AsksForNothing(const Value& value, const Defaults& defaults) {
  if (!value.IsScalar()) return value.children.empty();
  const Value plain = PlainScalar(value.text);
  const auto number = ParseNumber(value.text);
  return value.text.empty() || std::ranges::any_of(defaults, [&](std::string_view known) {
           return known == value.text || known == plain.json ||
                  (number && number == ParseNumber(known));
         });
}

}  // namespace

Rule Boolean(bool& target) {
  return [&target](const Field& field) { Store(field.AsBoolean(), target); };
}

Rule Integer(int& target, int min, int max) {
  return [&target, min, max](const Field& field) { Store(field.AsInteger(min, max), target); };
}

Rule Number(double& target, double min, double max) {
  return [&target, min, max](const Field& field) { Store(field.AsNumber(min, max), target); };
}

Rule Seconds(Duration& target, double min) {
  return [&target, min](const Field& field) {
    if (const auto seconds = field.AsNumber(min, kMaxSeconds)) target = FromSeconds(*seconds);
  };
}

Rule SecondsOrNever(std::optional<Duration>& target) {
  return [&target](const Field& field) {
    const auto seconds = field.AsNumber(0, kMaxSeconds);
    if (seconds && *seconds > 0) target = FromSeconds(std::max(*seconds, kMillisecond));
  };
}

Rule Name(std::string& target) {
  return [&target](const Field& field) { Store(field.AsName(), target); };
}

Rule TextList(std::vector<std::string>& target) {
  return [&target](const Field& field) {
    field.ForEachItem("each item of " + Quote(field.value().key), [&](const Field& item) {
      if (auto text = item.AsText()) target.push_back(std::move(*text));
    });
  };
}

Rule Amount(Resources& target, std::string resource) {
  return [&target, resource = std::move(resource)](const Field& field) {
    const bool is_gpu = resource == "GPU";
    const auto amount = field.AsNumber(0, is_gpu ? kMaxGpus : kMaxAmount);
    if (!amount) return;
    if (*amount == 0) {
      target.erase(resource);
    } else if (*amount * kResourceUnit < 1) {
      field.Expected(fmt::format("0 or at least {}", FormatAmount(1)));
    } else if (is_gpu && *amount > 1 && *amount != std::floor(*amount)) {
      field.Expected("a whole number when it is above 1");
    } else {
      target[resource] = std::llround(static_cast<long double>(*amount) * kResourceUnit);
    }
  };
}

Rule Choice(std::vector<std::string_view> names, std::function<void(std::size_t)> choose) {
  return [names = std::move(names), choose = std::move(choose)](const Field& field) {
    if (const auto name = std::ranges::find(names, field.value().text); name != names.end()) {
      choose(name - names.begin());
    } else {
      field.Expected(
          fmt::format("{} or {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back()));
    }
  };
}

Rule Section(std::vector<Key> keys) {
  return [keys = std::move(keys)](const Field& field) { field.ReadKeys(keys); };
}

Rule Unsupported(std::string_view feature, Defaults defaults) {
  return [feature, defaults = std::move(defaults)](const Field& field) {
    if (!AsksForNothing(field.value(), defaults)) Refuse(field, feature);
  };
}

Rule NoEffect(std::string_view reason, Defaults defaults) {
  return [reason, defaults = std::move(defaults)](const Field& field) {
    if (field.AsJson() && !AsksForNothing(field.value(), defaults)) {
      field.Warn(fmt::format("has no effect: {}", reason));
    }
  };
}

Rule Both(Rule first, Rule second) {
  return [first = std::move(first), second = std::move(second)](const Field& field) {
    first(field);
    second(field);
  };
}

Key Misplaced(std::string_view name, std::string_view home) {
  return {name, [home](const Field& field) { field.Error(fmt::format("belongs {}", home)); },
          Use::kMisplaced};
}

void Refuse(const Field& field, std::string_view feature) {
  field.Error(fmt::format("asks for {}, which Muster does not support", feature));
}

}  // namespace muster::spec
