#include "operator/router.h"

#include <algorithm>
#include <cstdlib>

#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/trim.hpp>

#include "base/digest.h"
#include "base/log.h"
#include "operator/url.h"

namespace muster::service {
namespace {

// If the path matches, what stands for each `*`.
std::optional<std::vector<std::string>> MatchPath(const std::string& pattern,
                                                  const std::vector<std::string>& path) {
  const auto wanted = ParseRequestTarget(pattern).value_or(RequestTarget()).path;
  if (wanted.size() != path.size()) return std::nullopt;
  std::vector<std::string> names;
  for (std::size_t index = 0; index < path.size(); ++index) {
    if (wanted[index] == "*") {
      names.push_back(path[index]);
    } else if (wanted[index] != path[index]) {
      return std::nullopt;
    }
  }
  return names;
}

int StatusOf(Refusal::Kind kind) {
  switch (kind) {
    case Refusal::Kind::kInvalid:
      return 400;
    case Refusal::Kind::kNotFound:
      return 404;
    case Refusal::Kind::kConflict:
      return 409;
    case Refusal::Kind::kPrecondition:
      return 412;
    case Refusal::Kind::kTooLarge:
      return 413;
    case Refusal::Kind::kUnavailable:
      return 503;
    case Refusal::Kind::kCannotStore:
      return 507;
  }
  return 500;
}

net::HttpResponse TooLarge(const Route& route) {
  return {
      .status = 413,
      .body = fmt::format("this route takes a body of at most {} bytes\n", route.max_body_bytes)};
}

std::size_t DeclaredLength(const net::HttpRequest& request) {
  const auto header = request.headers.find("content-length");
  return header == request.headers.end() ? 0 : std::strtoull(header->second.c_str(), nullptr, 10);
}

// No other site may frame or embed a reply, and no browser may keep one or guess at its type.
net::HttpResponse Guarded(net::HttpResponse response) {
  response.headers.insert(
      {{"Cache-Control", "no-store"},
       {"Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'"},
       {"Cross-Origin-Resource-Policy", "same-origin"},
       {"X-Content-Type-Options", "nosniff"}});
  return response;
}

}  // namespace

std::optional<net::HttpResponse> Router::Screen(const net::HttpRequest& request) const {
  const auto refusal = Judge(request);
  return refusal ? std::optional(Guarded(*refusal)) : std::nullopt;
}

std::optional<net::HttpResponse> Router::Judge(const net::HttpRequest& request) const {
  const Match match = Find(request);
  if (match.route == nullptr || match.route->needs_token) {
    if (auto refusal = CheckToken(request, match.route)) return refusal;
  } else if (request.headers.contains("transfer-encoding")) {
    return TooLarge(*match.route);  // No stranger may make us read a body.
  }
  if (match.malformed) {
    return net::HttpResponse{.status = 400, .body = "the path or query is not percent-encoded\n"};
  }
  if (match.allowed.empty()) return net::HttpResponse{.status = 404, .body = "no such route\n"};
  if (match.route == nullptr) {
    return net::HttpResponse{.status = 405,
                             .body = fmt::format("this route takes {}\n", match.allowed),
                             .headers = {{"Allow", match.allowed}}};
  }
  if (DeclaredLength(request) > match.route->max_body_bytes) return TooLarge(*match.route);
  return std::nullopt;
}

void Router::Handle(net::HttpRequest request, const net::Respond& send) const {
  const auto respond = [send](net::HttpResponse response) { send(Guarded(std::move(response))); };
  Match match = Find(request);
  Require(match.route != nullptr, "a screened request has a route");
  if (request.body.size() > match.route->max_body_bytes) return respond(TooLarge(*match.route));
  match.call.body = std::move(request.body);
  match.call.respond = respond;
  try {
    match.route->handle(std::move(match.call));
  } catch (const Refusal& refusal) {
    respond(ResponseTo(refusal));
  } catch (const std::exception& error) {
    LogError("{} {} failed: {}", match.route->method, match.route->path, error.what());
    respond({.status = 500, .body = fmt::format("{}\n", error.what())});
  }
}

std::size_t Router::max_body_bytes() const {
  return std::ranges::max_element(routes_, {}, &Route::max_body_bytes)->max_body_bytes;
}

Router::Match Router::Find(const net::HttpRequest& request) const {
  Match match;
  std::optional<RequestTarget> target = ParseRequestTarget(request.target);
  if (!target) return {.malformed = true};
  match.call.query = std::move(target->query);
  for (const Route& route : routes_) {
    auto names = MatchPath(route.path, target->path);
    if (!names) continue;
    match.allowed += (match.allowed.empty() ? "" : ", ") + route.method;
    if (route.method != request.method) continue;
    match.route = &route;
    match.call.names = std::move(*names);
  }
  return match;
}

std::optional<net::HttpResponse> Router::CheckToken(const net::HttpRequest& request,
                                                    const Route* route) const {
  constexpr std::string_view kScheme = "Bearer ";
  bool offered = false;
  // KubeRay uses the second, since Kubernetes' proxy takes the first for itself.
  for (const char* name : {"authorization", "x-ray-authorization"}) {
    const auto header = request.headers.find(name);
    if (header == request.headers.end() || !boost::istarts_with(header->second, kScheme)) continue;
    const std::string credential = boost::trim_copy(header->second.substr(kScheme.size()));
    if (SecretsEqual(credential, token_)) return std::nullopt;
    if (route != nullptr && route->also_admits && route->also_admits(credential)) {
      return std::nullopt;
    }
    offered = true;
  }
  if (offered) return net::HttpResponse{.status = 403, .body = "the token is wrong\n"};
  return net::HttpResponse{.status = 401,
                           .body = "this route needs the header `Authorization: Bearer TOKEN`\n",
                           .headers = {{"WWW-Authenticate", "Bearer"}}};
}

net::HttpResponse JsonResponse(std::string json) {
  return {.content_type = "application/json", .body = std::move(json)};
}

net::HttpResponse ResponseTo(const Refusal& refusal) {
  return {.status = StatusOf(refusal.kind()), .body = fmt::format("{}\n", refusal.what())};
}

}  // namespace muster::service
