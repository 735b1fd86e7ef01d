// A store, as store/store.h describes it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/step.h"
#include "protocol/fence.h"

namespace muster::sim {

class StoreModel {
 public:
  Term Claim() {
    const Term term = fence_.highest() + 1;
    std::ignore = fence_.Admit(term);
    return term;
  }

  [[nodiscard]] std::vector<core::Record> Load() const {
    std::vector<core::Record> loaded;
    loaded.reserve(records.size());
    for (const auto& [key, record] : records) {
      // Only now and then, since text costs more than all the rest of a run.
      const bool through_text = fence_.highest() % 8 == 3;
      loaded.push_back(through_text ? core::DecodeRecord(core::EncodeRecord(record)) : record);
    }
    return loaded;
  }

  // False if a later term has claimed the store.
  [[nodiscard]] bool Write(Term term, const core::Write& write) {
    if (!fence_.Admit(term)) return false;
    if (write.record) {
      records.insert_or_assign(write.key, *write.record);
    } else {
      records.erase(write.key);
    }
    return true;
  }

  // Null if there is no such record.
  template <typename Record>
  [[nodiscard]] const Record* Find(const std::string& key) const {
    const auto found = records.find(key);
    return found == records.end() ? nullptr : &std::get<Record>(found->second);
  }

  std::map<std::string, core::Record> records;

 private:
  protocol::Fence fence_;
};

}  // namespace muster::sim
