// A server's certificate and key, loaded and checked.
#pragma once

#include <memory>

struct ssl_ctx_st;

namespace muster::spec {
struct TlsOptions;
}

namespace muster::tls {

class Context {
 public:
  // Throws Error, naming the option and the file at fault. It never quotes the password.
  explicit Context(const spec::TlsOptions& options);

 private:
  friend class Session;

  std::unique_ptr<ssl_ctx_st, void (*)(ssl_ctx_st*)> context_;
};

}  // namespace muster::tls
