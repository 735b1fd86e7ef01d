#include <utility>

#include "spec/rules.h"
#include "spec/sections.h"

namespace muster::spec {

Rule Logging(Rule access_log) {
  constexpr std::string_view kReason = "Muster keeps what a replica prints, as it is";
  return Section({
      {"enable_access_log", std::move(access_log)},
      {"encoding", NoEffect(kReason, {"TEXT"})},
      {"log_level", NoEffect(kReason, {"INFO", "20"})},
      {"logs_dir", NoEffect("logs are kept in the state folder")},
      {"additional_log_standard_attrs", NoEffect(kReason)},
  });
}

Rule InnerLogging() {
  return Logging(NoEffect("only the top-level logging_config sets the access log", {"true"}));
}

}  // namespace muster::spec
