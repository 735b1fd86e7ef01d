#include "operator/url.h"

#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

namespace muster::service {

namespace urls = boost::urls;

std::optional<RequestTarget> ParseRequestTarget(std::string_view text) {
  const auto url = urls::parse_origin_form(text);
  if (!url) return std::nullopt;
  RequestTarget target;
  for (const std::string& segment : url->segments()) target.path.push_back(segment);
  if (!target.path.empty() && target.path.back().empty()) target.path.pop_back();
  for (const auto& parameter : url->params()) target.query[parameter.key] = parameter.value;
  return target;
}

std::string EncodeForUrl(std::string_view text, const char* also_plain) {
  return urls::encode(text, urls::unreserved_chars + urls::grammar::lut_chars(also_plain));
}

std::optional<net::Address> ParseAddress(const std::string& text) {
  const std::string whole = text.find("://") == std::string::npos ? "http://" + text : text;
  const auto url = urls::parse_uri(whole);
  if (!url || url->scheme_id() != urls::scheme::http || url->has_userinfo() || url->has_query() ||
      url->encoded_path().size() > 1 || url->encoded_host().empty() || url->port_number() == 0) {
    return std::nullopt;
  }
  // The library lets a number that is too large wrap around.
  if (url->port() != std::to_string(url->port_number())) return std::nullopt;
  return net::Address{.host = url->host_address(), .port = url->port_number()};
}

}  // namespace muster::service
