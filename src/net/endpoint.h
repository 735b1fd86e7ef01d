// Addresses in Asio's form, for the few files that use Asio.
#pragma once

#include <boost/asio/ip/tcp.hpp>

#include "base/error.h"
#include "net/sockets.h"

namespace muster::net {

// Looks no name up, since the static runner has no resolver. Throws Error for any but "localhost".
inline boost::asio::ip::tcp::endpoint ToEndpoint(const Address& address) {
  boost::system::error_code error;
  const auto ip = boost::asio::ip::make_address(
      address.host == "localhost" ? "127.0.0.1" : address.host.c_str(), error);
  if (error) throw Error("'" + address.host + "' is not an IP address");
  return {ip, static_cast<std::uint16_t>(address.port)};
}

}  // namespace muster::net
