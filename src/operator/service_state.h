// A service's durable state: its record, its clusters' scopes and the machine's ledger.
#pragma once

#include <memory>

#include "base/process_sweep.h"
#include "engine/local/machine.h"
#include "operator/folder_lock.h"
#include "service/record.h"
#include "store/store.h"

namespace muster::service {

// Matches every process that the service has started.
ProcessMatch ProcessesOf(const protocol::Layout& layout);

class ServiceState {
 public:
  // Makes what is missing, unless `running` says that processes depend on it. State that is lost,
  // damaged or newer is left as it is, and the Error names the cause and the cure.
  ServiceState(const FolderLock& lock, bool running);

  [[nodiscard]] const protocol::Layout& layout() const { return layout_; }
  [[nodiscard]] const ServiceRecord& record() const { return record_; }
  [[nodiscard]] store::Store& store() { return *store_; }
  [[nodiscard]] engine::Machine& machine() { return *machine_; }

  // Makes `record` the record once it is durable. Throws Error, and changes nothing, if it cannot.
  void Commit(ServiceRecord record);

 private:
  void OpenRecords(bool running);
  void OpenLedger(bool running);

  protocol::Layout layout_;
  std::unique_ptr<store::Store> store_;
  std::unique_ptr<engine::Machine> machine_;
  Term term_ = 0;
  ServiceRecord record_;
};

}  // namespace muster::service
