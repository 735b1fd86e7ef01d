#include "gateway/encoding.h"

#include "base/json.h"

namespace muster::gateway {
namespace {

constexpr int kSavedRoutesFormat = 1;

struct SavedRoutes {
  int format = 0;
  std::string boot;
  std::vector<protocol::RouteUpdate> tables;
};
MUSTER_FIELDS(SavedRoutes, format, boot, tables)

}  // namespace

std::string EncodeRouteList(const std::map<std::string, std::string>& app_by_prefix) {
  return ToJson(app_by_prefix);
}

std::string EncodeSavedRoutes(std::vector<protocol::RouteUpdate> tables, const std::string& boot) {
  return ToJson(
      SavedRoutes{.format = kSavedRoutesFormat, .boot = boot, .tables = std::move(tables)});
}

std::vector<protocol::RouteUpdate> DecodeSavedRoutes(std::string_view text,
                                                     const std::string& boot) {
  auto saved = FromJson<SavedRoutes>(text);
  if (saved.format > kSavedRoutesFormat) {
    throw Error("a newer Muster saved them, in format " + std::to_string(saved.format));
  }
  if (saved.boot != boot) return {};
  return std::move(saved.tables);
}

}  // namespace muster::gateway
