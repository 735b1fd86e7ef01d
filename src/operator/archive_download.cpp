// Download, on libcurl.

// The options that replace CURLOPT_PROTOCOLS are newer than the libcurl of some systems.
#define CURL_DISABLE_DEPRECATION
#include <curl/curl.h>
#include <fcntl.h>

#include <cstdlib>
#include <exception>
#include <memory>
#include <utility>

#include <fmt/core.h>

#include "base/fd.h"
#include "operator/archive.h"
#include "operator/shared_library.h"

namespace muster::service {
namespace {

constexpr long kPatienceSeconds = 30;  // For a connection, and then for each next byte.
constexpr long kStatusOk = 200;

struct Libcurl {
  SharedLibrary library{"libcurl.so.4", "libcurl4"};
  MUSTER_LOADED(curl_easy_init);
  MUSTER_LOADED(curl_easy_cleanup);
  MUSTER_LOADED(curl_easy_setopt);
  MUSTER_LOADED(curl_easy_perform);
  MUSTER_LOADED(curl_easy_getinfo);
  MUSTER_LOADED(curl_easy_strerror);
};

class Transfer {
 public:
  Transfer(const fs::path& file, const ArchiveLimits& limits, std::stop_token stop)
      : path_(file),
        file_(::open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)),
        limits_(limits),
        stop_(std::move(stop)) {
    if (!file_) ThrowErrno("cannot write " + file.string());
    if (!handle_) throw Error("libcurl could not be started");
  }

  void Run(const std::string& address) {
    Set(CURLOPT_URL, address.c_str());
    SetTrust();
    SetLimits();
    Set(CURLOPT_USERAGENT, "muster");
    Set(CURLOPT_NOSIGNAL, 1L);
    Set(CURLOPT_FAILONERROR, 1L);
    Set(CURLOPT_WRITEFUNCTION, &Transfer::OnBytes);
    Set(CURLOPT_WRITEDATA, this);
    Set(CURLOPT_XFERINFOFUNCTION, &Transfer::OnProgress);
    Set(CURLOPT_XFERINFODATA, this);
    Set(CURLOPT_NOPROGRESS, 0L);

    const CURLcode result = curl_.curl_easy_perform(handle_.get());
    if (stop_.stop_requested()) throw Error("Muster is shutting down");
    if (failure_) std::rethrow_exception(failure_);
    if (result != CURLE_OK || Status() != kStatusOk) throw BadSource(Explain(result));
  }

 private:
  void Set(CURLoption option, auto value) {
    const CURLcode result = curl_.curl_easy_setopt(handle_.get(), option, value);
    if (result != CURLE_OK) throw BadSource(Explain(result));
  }

  // libcurl itself reads the proxy variables, but not these.
  void SetTrust() {
    Set(CURLOPT_PROTOCOLS, long{CURLPROTO_HTTPS});
    Set(CURLOPT_REDIR_PROTOCOLS, long{CURLPROTO_HTTPS});
    for (const auto& [variable, option] :
         {std::pair("SSL_CERT_FILE", CURLOPT_CAINFO), std::pair("SSL_CERT_DIR", CURLOPT_CAPATH)}) {
      const char* path = std::getenv(variable);
      if (path != nullptr && *path != '\0') Set(option, path);
    }
  }

  void SetLimits() {
    Set(CURLOPT_FOLLOWLOCATION, 1L);
    Set(CURLOPT_MAXREDIRS, long{limits_.redirects});
    Set(CURLOPT_MAXFILESIZE_LARGE, static_cast<curl_off_t>(limits_.packed_bytes));
    Set(CURLOPT_TIMEOUT_MS, long{std::chrono::milliseconds(limits_.download_time).count()});
    Set(CURLOPT_CONNECTTIMEOUT, kPatienceSeconds);
    Set(CURLOPT_LOW_SPEED_TIME, kPatienceSeconds);
    Set(CURLOPT_LOW_SPEED_LIMIT, 1L);
  }

  static std::size_t OnBytes(char* bytes, std::size_t /*one*/, std::size_t size, void* self) {
    auto& transfer = *static_cast<Transfer*>(self);
    try {
      transfer.Save({bytes, size});
      return size;
    } catch (const Error&) {
      transfer.failure_ = std::current_exception();  // It must not unwind through C.
      return 0;
    }
  }

  // Called at least once a second.
  static int OnProgress(void* self, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
    return static_cast<Transfer*>(self)->stop_.stop_requested() ? 1 : 0;
  }

  void Save(std::string_view bytes) {
    // libcurl's own limit holds only for a reply that states its length.
    saved_ += bytes.size();
    if (saved_ > limits_.packed_bytes) throw BadSource(Explain(CURLE_FILESIZE_EXCEEDED));
    WriteAll(file_.get(), bytes, path_.native());
  }

  [[nodiscard]] long Status() const {
    long status = 0;
    curl_.curl_easy_getinfo(handle_.get(), CURLINFO_RESPONSE_CODE, &status);
    return status;
  }

  // libcurl's detailed messages may quote a proxy's address, password included.
  [[nodiscard]] std::string Explain(CURLcode result) const {
    switch (result) {
      case CURLE_OK:
      case CURLE_HTTP_RETURNED_ERROR:
        return fmt::format("the server answered with status {}", Status());
      case CURLE_FILESIZE_EXCEEDED:
        return fmt::format("it is larger than {} MiB", limits_.packed_bytes >> 20);
      case CURLE_TOO_MANY_REDIRECTS:
        return fmt::format("it redirects more than {} times", limits_.redirects);
      case CURLE_UNSUPPORTED_PROTOCOL:
        return "it leads to an address that is not https";
      case CURLE_OPERATION_TIMEDOUT:
        return fmt::format("the download stalled for {} s, or took more than {} s",
                           kPatienceSeconds, ToSeconds(limits_.download_time));
      case CURLE_PEER_FAILED_VERIFICATION:
        return "the server's certificate is not trusted, has expired or is for another host. To "
               "trust an authority of your own, set SSL_CERT_FILE for `muster run`";
      case CURLE_SSL_CACERT_BADFILE:
        return "the trusted certificates cannot be read; check SSL_CERT_FILE";
      default:
        return fmt::format("the download failed: {}", curl_.curl_easy_strerror(result));
    }
  }

  Libcurl curl_;
  std::unique_ptr<CURL, void (*)(CURL*)> handle_{curl_.curl_easy_init(), curl_.curl_easy_cleanup};
  fs::path path_;
  Fd file_;
  ArchiveLimits limits_;
  std::stop_token stop_;
  std::uintmax_t saved_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

void Download(const std::string& address, const fs::path& file, const ArchiveLimits& limits,
              const std::stop_token& stop) {
  Transfer(file, limits, stop).Run(address);
}

}  // namespace muster::service
