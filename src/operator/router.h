// Checks the token of control requests, and hands each to its route.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "net/http_server.h"
#include "service/refusal.h"

namespace muster::service {

struct Call {
  std::vector<std::string> names;  // The path's parts that the route has a `*` for, decoded.
  std::map<std::string, std::string> query;
  std::string body;
  net::Respond respond;
};

struct Route {
  std::string method;
  std::string path;
  std::function<void(Call)> handle;  // May throw Refusal instead of responding.
  std::size_t max_body_bytes = 0;
  bool needs_token = true;
  // Optional: whether a credential that is not the token will do. Asked once for a request.
  std::function<bool(std::string_view)> also_admits;
};

class Router {
 public:
  Router(std::string token, std::vector<Route> routes)
      : token_(std::move(token)), routes_(std::move(routes)) {}

  // Sees only a request's head. Without the token, not even which routes exist can be learnt.
  [[nodiscard]] std::optional<net::HttpResponse> Screen(const net::HttpRequest& request) const;

  // Requires: the request has passed Screen.
  void Handle(net::HttpRequest request, const net::Respond& send) const;

  [[nodiscard]] std::size_t max_body_bytes() const;

 private:
  struct Match {
    const Route* route = nullptr;
    std::string allowed;  // The methods that the path has.
    Call call;
    bool malformed = false;
  };

  [[nodiscard]] std::optional<net::HttpResponse> Judge(const net::HttpRequest& request) const;
  [[nodiscard]] Match Find(const net::HttpRequest& request) const;
  [[nodiscard]] std::optional<net::HttpResponse> CheckToken(const net::HttpRequest& request,
                                                            const Route* route) const;

  std::string token_;
  std::vector<Route> routes_;
};

net::HttpResponse JsonResponse(std::string json);
net::HttpResponse ResponseTo(const Refusal& refusal);

}  // namespace muster::service
