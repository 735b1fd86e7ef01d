#include "operator/service_state.h"

#include <array>

#include <fmt/core.h>

#include "base/files.h"

namespace muster::service {
namespace {

constexpr const char* kScope = "service";
constexpr const char* kKey = "record";

[[noreturn]] void Refuse(const protocol::Layout& layout, std::string_view cause,
                         const fs::path& file, bool running) {
  const std::string stop =
      running ? fmt::format("end what still runs with `muster shutdown --state-dir {}` and ",
                            layout.root().string())
              : "";
  throw Error(fmt::format(
      "{}\nNothing was stopped or overwritten. Cure that and run this again; or, to start afresh, "
      "{}make sure that {} is out of the way",
      cause, stop, file.string()));
}

void RequirePresent(const fs::path& file) {
  if (fs::exists(file)) return;
  throw Error(fmt::format("{} is missing, but processes of this service still run", file.string()));
}

void RemoveDatabase(const fs::path& file) {
  for (const char* suffix : {"-wal", "-shm", "-journal", ""}) fs::remove(file.string() + suffix);
}

}  // namespace

ProcessMatch ProcessesOf(const protocol::Layout& layout) {
  return {.environment_entry =
              fmt::format("{}={}", protocol::Layout::kServiceVariable, layout.service_id())};
}

ServiceState::ServiceState(const FolderLock& lock, bool running) : layout_(lock.layout()) {
  try {
    OpenRecords(running);
  } catch (const Error& error) {
    Refuse(layout_, error.what(), layout_.Records(), running);
  }
  try {
    OpenLedger(running);
  } catch (const Error& error) {
    Refuse(layout_, error.what(), layout_.Ledger(), running);
  }
}

void ServiceState::OpenRecords(bool running) {
  if (running) RequirePresent(layout_.Records());
  // With no record to say whose they were, old bookings would hold their room for ever.
  if (!fs::exists(layout_.Records())) RemoveDatabase(layout_.Ledger());
  store_ = store::OpenSqliteStore(layout_.Records(), store::IfMissing::kCreate);
  if (!running) store_->CreateScope(kScope);
  const store::Claimed claimed = store_->Claim(kScope);
  term_ = claimed.term;
  if (const auto found = claimed.records.find(kKey); found != claimed.records.end()) {
    record_ = DecodeRecord(found->second);
  }
  if (running && record_ == ServiceRecord{}) {
    throw Error(fmt::format("processes of this service still run, but {} has no record of them",
                            layout_.Records().string()));
  }
}

void ServiceState::OpenLedger(bool running) {
  if (running) RequirePresent(layout_.Ledger());
  machine_ = std::make_unique<engine::Machine>(layout_, store::IfMissing::kCreate);
}

void ServiceState::Commit(ServiceRecord record) {
  const std::array writes{store::Write{.key = kKey, .value = EncodeRecord(record)}};
  store_->Commit(kScope, term_, writes);
  record_ = std::move(record);
}

}  // namespace muster::service
