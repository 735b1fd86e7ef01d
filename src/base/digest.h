// Content identity and secrets.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace muster {

// SHA-256 of data that arrives in pieces.
class Digest {
 public:
  Digest();

  void Add(std::string_view bytes);

  // 64 hex digits. Ends the digest.
  [[nodiscard]] std::string Finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

[[nodiscard]] std::string DigestOf(std::string_view bytes);

// HMAC-SHA256, in hex digits.
[[nodiscard]] std::string Sign(std::string_view key, std::string_view message);

// Twice `bytes` hex digits, fit for a secret.
[[nodiscard]] std::string RandomHex(std::size_t bytes);

// Takes the same time wherever the two differ.
[[nodiscard]] bool SecretsEqual(std::string_view a, std::string_view b);

}  // namespace muster
