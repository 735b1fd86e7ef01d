// What the core takes for granted of its records, though an edit or a bug could make it untrue.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/records.h"

namespace muster::core {

// Throws Error, naming the record and its fault.
void CheckRecords(const std::vector<Record>& records);

// Checks the values of one record. Each call throws Error unless its condition holds.
class RecordCheck {
 public:
  explicit RecordCheck(std::string key) : key_(std::move(key)) {}

  void That(bool holds, std::string_view rule) const;
  void InRange(std::string_view name, double value, double least, double most) const;
  // So far from the largest int that counting on is safe.
  void Counter(std::string_view name, int value) const { InRange(name, value, 0, 2e9); }

 private:
  std::string key_;
};

}  // namespace muster::core
