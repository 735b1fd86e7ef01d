#include "base/digest.h"

#include <sys/random.h>

#include <array>

#include <boost/algorithm/hex.hpp>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include "base/error.h"

namespace muster {

Digest::Digest() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  if (!context_ || EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) != 1) {
    throw Error("OpenSSL cannot compute SHA-256");
  }
}

void Digest::Add(std::string_view bytes) {
  EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
}

std::string Digest::Finish() {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> sum{};
  EVP_DigestFinal_ex(context_.get(), sum.data(), nullptr);
  std::string hex;
  boost::algorithm::hex_lower(sum, std::back_inserter(hex));
  return hex;
}

std::string DigestOf(std::string_view bytes) {
  Digest digest;
  digest.Add(bytes);
  return digest.Finish();
}

std::string Sign(std::string_view key, std::string_view message) {
  std::string sum(SHA256_DIGEST_LENGTH, '\0');
  if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
           reinterpret_cast<const unsigned char*>(message.data()), message.size(),
           reinterpret_cast<unsigned char*>(sum.data()), nullptr) == nullptr) {
    throw Error("OpenSSL cannot compute an HMAC");
  }
  return boost::algorithm::hex_lower(sum);
}

std::string RandomHex(std::size_t bytes) {
  std::string random(bytes, '\0');
  if (::getentropy(random.data(), bytes) != 0) ThrowErrno("cannot get random bytes");
  return boost::algorithm::hex_lower(random);
}

bool SecretsEqual(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

}  // namespace muster
