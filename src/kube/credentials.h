// Where the API server is, and how to prove who we are.
#pragma once

#include <filesystem>
#include <string>

namespace muster::kube {

struct Credentials {
  std::string host;  // A name, or an IPv4 or IPv6 address without brackets.
  int port = 443;
  std::string authority;  // PEM certificates, one of which must have signed the server's.
  std::string space;      // The namespace that we work in.
  // Read for each request, since the kubelet replaces it. May be empty.
  std::filesystem::path token_file;
  std::string certificate;  // PEM. With `key`, an alternative to the token.
  std::string key;
};

// Those of this Pod's service account. Throws Error outside a Pod.
Credentials InClusterCredentials();

}  // namespace muster::kube
