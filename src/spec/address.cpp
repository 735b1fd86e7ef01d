#include "spec/address.h"

#include <boost/url/pct_string_view.hpp>

namespace muster::spec {

std::optional<std::string> PathOfFileAddress(std::string_view address) {
  constexpr std::string_view kScheme = "file://";
  if (!address.starts_with(kScheme)) return std::nullopt;
  address.remove_prefix(kScheme.size());
  if (address.starts_with("localhost/")) address.remove_prefix(address.find('/'));
  const auto encoded = boost::urls::make_pct_string_view(address);
  if (!encoded || !address.starts_with('/')) return std::nullopt;
  return encoded->decode();
}

// No URL parser is used, since this must hold for a malformed address as well.
std::string WithoutSecrets(std::string_view address) {
  std::string shown(address);
  const auto scheme = shown.find("://");
  if (scheme == std::string::npos || PathOfFileAddress(address)) return shown;
  const auto start = scheme + 3;
  // A password may have an unescaped '/', '?' or '#', and a path or a query may have an '@'.
  const auto at = shown.rfind('@');
  const bool has_user = at != std::string::npos && at >= start &&
                        shown.find_first_of("@:", start) < shown.find('/', start);
  const bool at_in_query = has_user && shown.find('?') < at;
  if (has_user) shown.replace(start, at_in_query ? std::string::npos : at - start, "***");
  if (const auto query = shown.find('?'); query != std::string::npos) {
    shown.replace(query + 1, std::string::npos, "***");
  }
  return shown;
}

}  // namespace muster::spec
