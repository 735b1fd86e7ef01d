#include "operator/api_requests.h"

#include <algorithm>
#include <charconv>

#include <boost/algorithm/string/join.hpp>
#include <fmt/core.h>
#include <openssl/evp.h>

#include "base/digest.h"
#include "base/json.h"
#include "spec/environment.h"
#include "spec/findings.h"

namespace muster::service {
namespace {

constexpr int kLongestDeadlineSeconds = 365 * 24 * 3600;

std::string DecodePickle(const std::string& base64) {
  std::string bytes(base64.size() / 4 * 3 + 3, '\0');
  const int size = ::EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                     reinterpret_cast<const unsigned char*>(base64.data()),
                                     static_cast<int>(base64.size()));
  if (size <= 0) RefuseAsInvalid({"pickle must be base64, and not empty"});
  // The library counts the padding as bytes.
  bytes.resize(size - (base64.ends_with("==") ? 2 : base64.ends_with('=') ? 1 : 0));
  if (bytes.size() > kMaxPickleBytes) {
    throw Refusal(Refusal::Kind::kTooLarge,
                  fmt::format("the pickled application is over {} MiB", kMaxPickleBytes >> 20));
  }
  return bytes;
}

nlohmann::json LoggingOf(const api::RunRequest& request) {
  try {
    return ParseRequestJson(request.logging_config);
  } catch (const Error& error) {
    RefuseAsInvalid({std::string("logging_config must hold JSON: ") + error.what()});
  }
}

void RequireAbsolute(std::string_view key, const std::string& path) {
  if (path.starts_with('/') && path.find('\0') == std::string::npos) return;
  RefuseAsInvalid({fmt::format("{} must be an absolute path", key)});
}

}  // namespace

nlohmann::json ParseRequestJson(std::string_view text) {
  constexpr int kMaxDepth = 64;
  constexpr int kMaxParts = 2000;
  int parts = 0;
  const auto count = [&](int depth, nlohmann::json::parse_event_t, const nlohmann::json&) {
    if (depth > kMaxDepth)
      throw Error(fmt::format("values are nested more than {} deep", kMaxDepth));
    if (++parts > kMaxParts) throw Error(fmt::format("it has more than {} values", kMaxParts));
    return true;
  };
  try {
    return nlohmann::json::parse(text, count);
  } catch (const nlohmann::json::exception& error) {
    // The library quotes the token that it stopped at, however long.
    throw Error(std::string(error.what()).substr(0, 300));
  }
}

void RefuseAsInvalid(const std::vector<std::string>& errors) {
  throw Refusal(Refusal::Kind::kInvalid, boost::join(errors, "\n"));
}

void Narrow(const api::DeployRequest& request, spec::ServeConfig& config) {
  std::vector<spec::AppConfig>& apps = config.applications;
  for (const std::string& name : request.only) {
    if (std::ranges::count(apps, name, &spec::AppConfig::name) == 0) {
      RefuseAsInvalid({fmt::format("the config has no application {}", spec::Quote(name))});
    }
  }
  const bool partial = !request.only.empty();
  std::erase_if(apps, [&](const spec::AppConfig& app) {
    return partial && std::ranges::count(request.only, app.name) == 0;
  });
  for (spec::AppConfig& app : apps) {
    // The top-level key is not kept of a partial config.
    if (request.ray_alias || (partial && app.ray_alias)) spec::AliasRay(app);
  }
}

DeployedFile ReadDeployRequest(const api::DeployRequest& request, const ChangeStore& changes,
                               std::vector<std::string>& warnings) {
  auto checked = changes.Parse(request.config, request.source);
  ConfigRequest config{.config = ValueOrRefuse(checked),
                       .folder = request.folder,
                       .restart = request.restart,
                       .partial = !request.only.empty(),
                       .refuse_missing_modules = true,
                       .digest = DigestOf(request.config)};
  Narrow(request, config.config);
  warnings = std::move(checked.warnings);
  return {std::move(config), request.config};
}

std::optional<Time> ReadDeadline(std::optional<double> seconds, Time now) {
  if (!seconds) return std::nullopt;
  if (*seconds < 0 || *seconds > kLongestDeadlineSeconds) {
    RefuseAsInvalid({fmt::format("deadline_s must be from 0 to {}", kLongestDeadlineSeconds)});
  }
  return now + FromSeconds(*seconds);
}

PickleRequest ReadRunRequest(std::string_view body) {
  const auto request = DecodeOrRefuse<api::RunRequest>(body);
  const nlohmann::json logging = LoggingOf(request);
  auto checked = spec::ParseImperativeApp(Dump({{"name", request.name},
                                                {"route_prefix", request.route_prefix},
                                                {"logging_config", logging}}));
  spec::AppConfig config = ValueOrRefuse(checked);
  config.external_scaler_enabled = request.external_scaler_enabled;
  RequireAbsolute("app_dir", request.app_dir);
  RequireAbsolute("python", request.python);
  return {.config = std::move(config),
          .pickle = DecodePickle(request.pickle),
          .surroundings = {.app_dir = request.app_dir, .python = request.python}};
}

std::size_t ReadCount(std::string_view name, const std::string& text) {
  std::size_t count = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, count);
  if (error != std::errc() || stop != end) {
    RefuseAsInvalid({fmt::format("{} must be a whole number, 0 or more", name)});
  }
  return count;
}

}  // namespace muster::service
